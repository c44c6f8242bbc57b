image: busybox
greeting: ""
