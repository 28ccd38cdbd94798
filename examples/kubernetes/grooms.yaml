apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: groom
spec:
  # Jobs outlive the loss of any number, but each loss costs them a reload.
  maxUnavailable: 25%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: lockstep, app.kubernetes.io/component: groom}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: groom
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: lockstep, app.kubernetes.io/component: groom}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lockstep, app.kubernetes.io/component: groom}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than the groom's grace, in which its jobs take a checkpoint.
      terminationGracePeriodSeconds: 30
      # The pod's own first process then reaps the orphans of jobs.
      shareProcessNamespace: true
      securityContext:
        # It runs as root in order to run its workers as worker_user, who cannot read the pool's key.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: groom
          image: lockstep
          args:
            - groom
            - run
            - --config=/etc/lockstep/settings/groom.toml
            - --advertise=$(POD_IP)
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          envFrom:
            - secretRef: {name: environment, optional: true}
          ports:
            - {name: calls, containerPort: 7401}
            - {name: metrics, containerPort: 7402}
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health, port: metrics}
            periodSeconds: 2
          resources:
            limits: {cpu: "4", memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
          volumeMounts:
            - {name: settings, mountPath: /etc/lockstep/settings, readOnly: true}
            - {name: keys, mountPath: /etc/lockstep/keys, readOnly: true}
            - {name: work, mountPath: /var/lib/lockstep}
            - {name: shared, mountPath: /shared}
      volumes:
        - name: settings
          configMap: {name: groom-settings}
        - name: keys
          secret: {secretName: pool-key, defaultMode: 0400}
        - name: work
          emptyDir: {}
        - name: shared
          persistentVolumeClaim: {claimName: shared}
