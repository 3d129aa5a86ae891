resources: [../base]
images: [{name: quay.io/lab/base, newName: quay.io/lab/renamed, newTag: "2"}]
