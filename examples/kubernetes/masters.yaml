apiVersion: v1
kind: Service
metadata:
  name: master
spec:
  clusterIP: None
  # No master is ready until they have found each other and elected a leader.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: lockstep, app.kubernetes.io/component: master}
  ports:
    - {name: calls, port: 7400}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: master
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: lockstep, app.kubernetes.io/component: master}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: master
spec:
  serviceName: master
  # Scaling does not change who votes. These are the peers of master.toml.
  replicas: 3
  podManagementPolicy: Parallel
  # A restarted master is ready when it knows the leader. This gives it time to catch up before the next one stops.
  minReadySeconds: 10
  selector:
    matchLabels: {app.kubernetes.io/name: lockstep, app.kubernetes.io/component: master}
  template:
    metadata:
      labels: {app.kubernetes.io/name: lockstep, app.kubernetes.io/component: master}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: lockstep, app.kubernetes.io/component: master}
      securityContext:
        runAsUser: 7400
        runAsGroup: 7400
        runAsNonRoot: true
        fsGroup: 7400
        # Otherwise each start would open the private folders of the store to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: master
          image: lockstep
          args:
            - master
            - run
            - --config=/etc/lockstep/settings/master.toml
            - --credential=/etc/lockstep/keys/$(POD_NAME).pem
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          envFrom:
            - secretRef: {name: environment, optional: true}
          ports:
            - {name: calls, containerPort: 7400}
            - {name: metrics, containerPort: 7402}
          # /health fails without a leader, which no restart mends. So only readiness asks it.
          startupProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health, port: metrics}
            periodSeconds: 2
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: settings, mountPath: /etc/lockstep/settings, readOnly: true}
            - {name: keys, mountPath: /etc/lockstep/keys, readOnly: true}
            - {name: state, mountPath: /var/lib/lockstep}
            - {name: shared, mountPath: /shared}
      volumes:
        - name: settings
          configMap: {name: master-settings}
        - name: keys
          # A secret's files are root's, and by default every user can read them, which a daemon refuses.
          secret: {secretName: master-keys, defaultMode: 0440}
        - name: shared
          persistentVolumeClaim: {claimName: shared}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
