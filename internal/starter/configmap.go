package starter

// This file saves a cluster's kubeadm-config.

import (
	"regexp"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

const (
	configMapFile = "kubeadm-config.yaml"
	configMapHead = `# A copy for imgprep. Do not apply it: it lacks extraArgs and extraEnvs, which may hold passwords.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubeadm-config
  namespace: kube-system
`
)

// privateKey matches the keys whose values may be credentials. None of them changes an image.
var privateKey = regexp.MustCompile(`(?i)(extraArgs|extraEnvs|tokens?)$`)

func (p *Project) takeConfigMap(data map[string]string) error {
	if len(data) == 0 {
		p.warn("the cluster has no kubeadm-config ConfigMap, so kubeadm's defaults are assumed")
		return nil
	}

	public := map[string]string{}
	for key, text := range data {
		var doc yaml.Node
		if yaml.Unmarshal([]byte(text), &doc) != nil { // Its error might quote a password.
			return hint.Errorf("the %s in the cluster's kubeadm-config is not YAML", key).
				Hint("correct it with `kubectl edit configmap -n kube-system kubeadm-config`")
		}
		dropPrivateKeys(&doc)
		public[key] = string(marshal(&doc))
	}

	p.Config = configMapFile
	p.configMap = append([]byte(configMapHead), marshal(map[string]map[string]string{"data": public})...)

	config, err := kubeadm.Parse("the cluster's kubeadm-config", p.configMap)
	if err == nil && kubeadm.IsExact(config.KubernetesVersion.Text()) {
		p.addVersion(config.KubernetesVersion.Text())
	}
	return err
}

func dropPrivateKeys(value *yaml.Node) {
	for i := len(value.Content) - 2; i >= 0 && value.Kind == yaml.MappingNode; i -= 2 {
		if privateKey.MatchString(value.Content[i].Value) {
			value.Content = slices.Delete(value.Content, i, i+2)
		}
	}
	for _, inner := range value.Content {
		dropPrivateKeys(inner)
	}
}
