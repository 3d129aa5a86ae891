addons-only: true
image: [example.test/team/app:1]
