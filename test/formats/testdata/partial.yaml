# What a snapshot notes when its user may not list the pods of every namespace.
apiVersion: podfit/v1
kind: Reading
metadata: {name: cluster}
unread: [{resource: pods, reason: forbidden, except: [default]}]
