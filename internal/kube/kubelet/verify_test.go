package kubelet

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWhichImagesAKubeletPullsAgain(t *testing.T) {
	const image, allowlisted = "quay.io/team/app:1", "NeverVerifyAllowlistedImages"
	cases := []struct {
		policy, allowed string
		want            bool
	}{
		{},
		{policy: "NeverVerifyPreloadedImages"},
		{policy: "AlwaysVerify", allowed: "quay.io/*", want: true},
		{policy: allowlisted, allowed: "quay.io/*"},
		{policy: allowlisted, allowed: "quay.io/team/app", want: true},
		{policy: allowlisted, allowed: "quay.io/team", want: true},
		{policy: allowlisted, allowed: "quay.io/te/*", want: true},
	}
	for _, c := range cases {
		settings := Settings{VerificationPolicy: c.policy, Allowlist: []string{c.allowed}}
		if got := settings.PullsAgain(image); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestAnAllowlistMustCoverEachSpelling(t *testing.T) {
	names := []string{"docker.io/lab/app:1", "lab/app:1"}
	settings := Settings{VerificationPolicy: "NeverVerifyAllowlistedImages"}

	for _, allowed := range []string{"docker.io/lab/*", "lab/*"} {
		if !settings.PullsAgain(names...) {
			t.Errorf("%q is taken to be enough", settings.Allowlist)
		}
		settings.Allowlist = append(settings.Allowlist, allowed)
	}
	if settings.PullsAgain(names...) {
		t.Errorf("%q is not taken to be enough", settings.Allowlist)
	}
}

// The records are as the kubelet 1.37.3 writes them.
const (
	pulledFormat = `{"kind":"ImagePulledRecord","apiVersion":"kubelet.config.k8s.io/v1beta1",` +
		`"lastUpdatedTime":"2026-01-02T12:26:40Z","imageRef":%q,"credentialMapping":{%s}}`
	intentFormat = `{"kind":"ImagePullIntent","apiVersion":"kubelet.config.k8s.io/v1beta1","image":%q}`

	anyPod     = `{"nodePodsAccessible":true}`
	withSecret = `{"kubernetesSecrets":[{"uid":"1","namespace":"team","name":"key","credentialHash":"2"}]}`
)

const (
	appID, app, shortApp, alias = "0123", "docker.io/lab/app:1", "lab/app:1", "a.test/app:1"

	ofApp      = `"docker.io/lab/app":` + anyPod
	ofShortApp = `"lab/app":` + anyPod
	ofAlias    = `"a.test/app":` + anyPod
)

func writePulled(t *testing.T, root, imageRef, mapping string) string {
	return write(t, root+"/image_manager/pulled/"+fileName(imageRef), fmt.Sprintf(pulledFormat, imageRef, mapping))
}

func writeIntent(t *testing.T, root, name string) string {
	return write(t, root+"/image_manager/pulling/"+fileName(name), fmt.Sprintf(intentFormat, name))
}

func TestPullRecords(t *testing.T) {
	const (
		policy    = "imagePullCredentialsVerificationPolicy: "
		allowlist = policy + "NeverVerifyAllowlistedImages\npreloadedImagesVerificationAllowlist: "
		fromAlias = "pulled from a.test/app, and not from docker.io/lab/app"
	)

	cases := map[string]struct {
		config, version, planned, asked string
		// pulled is the mapping of the image's record, and pulling is the name in an intent.
		pulled, pulling string
		want            string
	}{
		"no record":                  {},
		"its own repository":         {pulled: ofApp},
		"another repository":         {pulled: ofAlias, want: fromAlias},
		"both":                       {pulled: ofAlias + "," + ofApp},
		"a secret":                   {pulled: `"docker.io/lab/app":` + withSecret, want: "the secret team/key"},
		"no credentials":             {pulled: " ", want: "interrupted"},
		"damaged":                    {pulled: "}", config: policy + "NeverVerify", want: "damaged"},
		"an intent":                  {pulling: app, want: "still in progress"},
		"an intent of another name":  {pulling: alias, want: "still in progress"},
		"an intent of another image": {pulling: "a.test/other:1"},
		"an intent beside a record":  {pulling: app, pulled: ofApp},
		"an intent with no tag":      {asked: "lab/app:latest", pulling: "lab/app", want: "still in progress"},

		"short, in 1.35":          {asked: shortApp, pulled: ofApp, version: "v1.35.12"},
		"short, as 1.35 recorded": {asked: shortApp, pulled: ofApp, want: "not from lab/app"},
		"short, before an upgrade": {
			asked: shortApp, pulled: ofApp, version: "v1.35.12", planned: "v1.36.8", want: "not from lab/app",
		},
		"short, as 1.37 recorded":   {asked: shortApp, pulled: ofShortApp},
		"short, with an older plan": {asked: shortApp, pulled: ofShortApp, planned: "v1.34.3"},

		"1.34": {pulled: ofAlias, version: "v1.34.3"},
		"1.34 with the gate": {
			pulled: ofAlias, version: "v1.34.3", config: "featureGates: {AllAlpha: true}", want: fromAlias,
		},
		"an unknown version": {pulled: ofAlias, version: "?", planned: "v1.34.3", want: fromAlias},
		"the gate is off":    {pulled: ofAlias, config: "featureGates: {KubeletEnsureSecretPulledImages: false}"},
		"all betas are off":  {pulled: ofAlias, config: "featureGates: {AllBeta: false}"},
		"NeverVerify":        {pulled: ofAlias, config: policy + "NeverVerify"},
		"AlwaysVerify":       {pulled: ofApp, config: policy + "AlwaysVerify"},
		"an exact allowlist": {pulled: ofAlias, config: allowlist + "[docker.io/lab/app]"},
		"a prefix, in 1.35":  {pulled: ofAlias, config: allowlist + "[docker.io/*]", version: "v1.35.12"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			var record string
			if c.pulling != "" {
				record = writeIntent(t, root, c.pulling)
			}
			if c.pulled != "" {
				record = writePulled(t, root, "sha256:"+appID, c.pulled)
			}

			settings := ofFiles([]string{write(t, root+"/config.yaml", c.config)})
			settings.RootDir = root
			v := Verifier{settings, settings.ReadPulls(), cmp.Or(c.version, "v1.37.3"), []string{c.planned}}

			got, isPulled := v.Pulled(cmp.Or(c.asked, app), Image{ID: appID, Names: []string{alias, app}})
			if isPulled != (c.want != "") || !strings.Contains(got.Why, c.want) || (isPulled && got.Record != record) {
				t.Errorf("got %+v, %t, want %q in %s", got, isPulled, c.want, record)
			}
		})
	}
}

func TestARecordsNameIsTheKubelets(t *testing.T) {
	// From the kubelet's own test data.
	const want = "sha256-b3c0cc4278800b03a308ceb2611161430df571ca733122f0a40ac8b9792a9064"
	if got := fileName("testimageref"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestCRIOsRecordsHaveBareIDs(t *testing.T) {
	settings := Settings{RootDir: t.TempDir()}
	writePulled(t, settings.RootDir, appID, ofAlias)

	if _, isPulled := (Verifier{Pulls: settings.ReadPulls()}).Pulled(app, Image{ID: appID}); !isPulled {
		t.Error("the record is not found")
	}
}

func TestAPullOfTheRunningKubeletIsUnderWay(t *testing.T) {
	settings := Settings{RootDir: t.TempDir(), Started: time.Now().Add(-time.Hour)}
	intent := writeIntent(t, settings.RootDir, app)

	for age, want := range map[time.Duration]bool{time.Minute: true, 2 * time.Hour: false} {
		setAge(t, age, intent)
		got, _ := Verifier{Settings: settings, Pulls: settings.ReadPulls()}.Pulled(app, Image{ID: appID})
		if got.Record != intent || got.IsUnderWay != want {
			t.Errorf("at an age of %s: got %+v", age, got)
		}
	}
}

func TestARecordThatWentUnderTheRunningKubeletIsSaid(t *testing.T) {
	settings := Settings{RootDir: t.TempDir(), Started: time.Now().Add(-time.Hour)}
	record := writePulled(t, settings.RootDir, appID, ofAlias)
	dir := filepath.Dir(record)

	setAge(t, time.Minute, record, dir, filepath.Dir(dir))
	if got := settings.ReadPulls().DeletedFrom; got != "" {
		t.Errorf("before the deletion: got %q", got)
	}

	if err := os.Remove(record); err != nil {
		t.Fatal(err)
	}
	if got := settings.ReadPulls().DeletedFrom; got != dir {
		t.Errorf("after it: got %q", got)
	}

	settings.Started = time.Now()
	if got := settings.ReadPulls().DeletedFrom; got != "" {
		t.Errorf("after a restart: got %q", got)
	}
}

func TestRecordsThatCannotBeListedAreSaid(t *testing.T) {
	settings := Settings{RootDir: t.TempDir()}
	notADirectory := write(t, settings.RootDir+"/image_manager/pulled", "")

	if got := settings.ReadPulls().Unread; !strings.Contains(got, notADirectory) {
		t.Errorf("got %q", got)
	}
}
