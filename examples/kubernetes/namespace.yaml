apiVersion: v1
kind: Namespace
metadata:
  name: lockstep
  labels:
    # The level "restricted" forbids root, which a groom needs to keep its key from its jobs.
    pod-security.kubernetes.io/enforce: baseline
---
# The store, and room for inputs and outputs. User 7400 must be able to write here, and root must not be squashed.
# With the store on S3 or HDFS, remove this claim and the volumes named "shared".
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: shared
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 100Gi}
