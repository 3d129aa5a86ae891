package main

import (
	"strings"

	"github.com/urfave/cli/v2"
)

// examples are shown in each command's help. Each is what follows the command's name.
var examples = map[string][]string{
	"init":       {"--k8s v1.34.3 --arch amd64,arm64", "--cluster --context production"},
	"cache":      {"prune --older-than 30d"},
	"version":    {"-o json"},
	"completion": {"bash >/etc/bash_completion.d/imgprep"},
	"manual":     {"| man -l -"},
	"schema":     {">imgprep.schema.json"},
	"list":       {"--k8s v1.34.3 --runtime containerd@1.7.28", "--config kubeadm.yaml --manifests cni/ --explain"},
	"lock":       {"--k8s v1.34.3 --arch amd64,arm64", "--check"},
	"pack":       {"--k8s v1.34.3 --manifests cni/", "--k8s v1.34.3 --since old.tar --binary -o patch.tar"},
	"diff":       {"v1.33.4 v1.34.3", "old.tar imgprep.lock --exit-code"},
	"inspect":    {"bundle.tar -o cyclonedx"},
	"verify":     {"bundle.tar --key id_ed25519.pub", "bundle.tar --lock imgprep.lock --key a.pub --key b.pub"},
	"sign":       {"bundle.tar --key id_ed25519", "patch.tar --base old.tar --key id_ed25519.pub"},
	"rebuild":    {"patch.tar --base old.tar -o new.tar"},
	"extract":    {"bundle.tar --key id_ed25519.pub -o files"},
	"load":       {"bundle.tar addons.tar", "bundle.tar --role worker --dry-run"},
	"preflight":  {"kubeadm.yaml --bundle bundle.tar", "--static machines/"},
	"check":      {"--bundle bundle.tar", "--cluster --on-demand --strict"},
	"status":     {"-o lock >node1.lock"},
	"prune":      {"--dry-run new.tar", "--all new.tar addons.tar"},
	"push":       {"bundle.tar registry.example.com/k8s"},
	"serve":      {"bundle.tar --listen :5000"},
	"daemonset":  {"new.tar | kubectl apply -f -"},
}

// addExamples indents them as Markdown's code, since the manual has the same text.
func addExamples(command *cli.Command) {
	if len(examples[command.Name]) == 0 {
		return
	}

	command.Description = strings.TrimSpace(command.Description+"\n\nExamples:") + "\n"
	for _, arguments := range examples[command.Name] {
		command.Description += "\n    imgprep " + command.Name + " " + arguments
	}
}
