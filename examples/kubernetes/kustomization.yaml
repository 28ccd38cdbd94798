# A Lockstep cluster of three masters and a pool of grooms. docs/platforms.md says how to apply it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lockstep
resources: [namespace.yaml, masters.yaml, grooms.yaml]

# Where you pushed the image.
images:
  - {name: lockstep, newName: registry.example.com/lockstep, newTag: 1.0.0}

# Daemons read their settings at the start. A change renames the map, which restarts their pods.
configMapGenerator:
  - {name: master-settings, files: [master.toml]}
  - {name: groom-settings, files: [groom.toml]}
