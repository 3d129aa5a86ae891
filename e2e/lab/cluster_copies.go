package lab

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// keyValue and the types below are those of etcd's JSON gateway.
type keyValue struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value,omitempty"`
}

type etcdPut struct {
	Put keyValue `json:"requestPut"`
}

type etcdMessage struct {
	Key     []byte     `json:"key,omitempty"`
	Success []etcdPut  `json:"success,omitempty"`
	Found   []keyValue `json:"kvs,omitempty"`
}

// maxOperations is etcd's default limit on one transaction.
const maxOperations = 128

// RunOnEach runs a Pod on each of some nodes, with the node's name in its own. All names must have one length.
// Only the first goes through the API server, which takes many minutes for a large cluster. The others are copies
// of what that has stored.
func (c *Cluster) RunOnEach(p Pod, nodes []string) error {
	p.Node = nodes[0]
	p.Name += "-" + p.Node
	if err := c.Run(p); err != nil {
		return err
	}

	key := []byte("/registry/pods/" + p.Namespace + "/" + p.Name)
	stored, err := c.askEtcd("range", etcdMessage{Key: key})
	if err != nil {
		return err
	}

	for batch := range slices.Chunk(nodes[1:], maxOperations) {
		var puts []etcdPut
		for _, node := range batch {
			rename := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(p.Node), []byte(node)) }
			puts = append(puts, etcdPut{Put: keyValue{Key: rename(key), Value: rename(stored.Found[0].Value)}})
		}
		if _, err := c.askEtcd("txn", etcdMessage{Success: puts}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) askEtcd(call string, message etcdMessage) (answer etcdMessage, err error) {
	body, err := json.Marshal(message)
	if err != nil {
		return answer, err
	}
	url := c.etcdURL + "/v3/kv/" + call
	req, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}

	resp, err := c.client.Do(req)
	if err != nil {
		return answer, err
	}
	defer resp.Body.Close()

	if resp.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("etcd answers %s to %s", resp.Status, call)
	}
	err = json.NewDecoder(resp.Body).Decode(&answer)
	return answer, err
}
