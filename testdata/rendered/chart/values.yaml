tag: ""
option: false
