name: web
tag: default
