package bundle

import (
	"net"
	"os"
	"slices"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// This file signs with a key that ssh-agent holds.

const agentVariable = "SSH_AUTH_SOCK"

// agentKey is the public half of such a key.
type agentKey struct {
	file   string
	public ssh.PublicKey
}

// keyInAgent fails at once if the agent lacks the key, so that no work is in vain.
func keyInAgent(keys *PublicKeys) (*PrivateKey, error) {
	if len(keys.keys) > 1 {
		return nil, hint.Errorf("%s contains several public keys", keys.file).
			Hint("give the .pub file of the one that signs")
	}
	key := agentKey{file: keys.file, public: keys.keys[0]}
	err := key.withSigner(func(ssh.Signer) error { return nil })
	return &PrivateKey{public: key.public, withSigner: key.withSigner}, err
}

// withSigner is connected to the agent only while use runs.
func (k agentKey) withSigner(use func(ssh.Signer) error) error {
	const wayOut = "add its private key with `ssh-add`, or give the private key's file"

	socket := os.Getenv(agentVariable)
	if socket == "" {
		return hint.Errorf("%s is not an SSH private key, and no ssh-agent is there to sign for it: %s is not set",
			k.file, agentVariable).Hint("start ssh-agent and " + wayOut)
	}
	connection, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return hint.Errorf("cannot reach ssh-agent to sign for %s: %w", k.file, err).
			Hint("start ssh-agent and " + wayOut)
	}
	defer connection.Close()

	signers, err := agent.NewClient(connection).Signers()
	if err != nil {
		return hint.Errorf("ssh-agent does not list its keys: %w", err).Hint("check it with `ssh-add -l`")
	}
	i := slices.IndexFunc(signers, func(signer ssh.Signer) bool { return isSameKey(signer.PublicKey(), k.public) })
	if i < 0 {
		return hint.Errorf("ssh-agent does not have the key in %s", k.file).Hint(wayOut)
	}
	if err := use(signers[i]); err != nil {
		return hint.Errorf("ssh-agent did not sign with the key in %s: %w", k.file, err).
			Hint("confirm its prompt, or touch the security key")
	}
	return nil
}
