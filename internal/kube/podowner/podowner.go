// Package podowner tells from a pod's owner what it is a pod of.
package podowner

import (
	"slices"
	"strings"
)

// cronSuffixLength is that of the minutes since 1970, with which a CronJob ends its Jobs' names.
const cronSuffixLength = 8

// Workload names the object that a user wrote to get a pod with this owner. It is empty for a static pod, and for one
// without an owner.
func Workload(ownerKind, ownerName string) string {
	dash := strings.LastIndexByte(ownerName, '-')
	suffix := ownerName[dash+1:]
	isOfCronJob := ownerKind == "Job" && len(suffix) >= cronSuffixLength && strings.Trim(suffix, "0123456789") == ""

	switch {
	case ownerKind == "Node":
		return ""
	case dash > 0 && (ownerKind == "ReplicaSet" || isOfCronJob):
		return ownerName[:dash]
	default:
		return ownerName
	}
}

// MayBeKubeadms is false for a pod that kubeadm has not installed, whatever its image: an add-on may run its own
// etcd, scheduler or CoreDNS.
func MayBeKubeadms(namespace, workload string) bool {
	return namespace == "kube-system" && slices.Contains([]string{"", "kube-proxy", "coredns", "kube-dns"}, workload)
}
