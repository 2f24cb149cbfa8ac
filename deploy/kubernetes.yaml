# An example that has not been applied to any cluster. It needs:
#   - an image built from the Dockerfile beside it
#   - the secrets `prism-tls` (of type kubernetes.io/tls) and `prism-model` (the provider's key,
#     such as ANTHROPIC_API_KEY)
#   - a ReadWriteMany storage class whose file locks hold between nodes, such as NFSv4
# Then: kubectl exec deploy/prism -- prism serve token add shop
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: prism
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: prism-policy
data:
  policy.toml: |
    format = 1
    require-model = true
    [required-lenses.security]
    veto = true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: prism
spec:
  replicas: 2
  selector:
    matchLabels: { app: prism }
  template:
    metadata:
      labels: { app: prism }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/scheme: https
        prometheus.io/port: "8417"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause before stopping, and prism's --grace of 600 seconds.
      terminationGracePeriodSeconds: 620
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        # Otherwise every start makes the compile cache's private key readable by the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: prism
          image: registry.example.com/prism:0.1.0
          ports:
            - { name: https, containerPort: 8417 }
          env:
            - { name: PRISM_MODEL, value: anthropic/claude-sonnet-5-6 }
          envFrom:
            - secretRef: { name: prism-model }
          volumeMounts:
            - { name: shared, mountPath: /srv/prism }
            - { name: tls, mountPath: /run/tls, readOnly: true }
            - { name: policy, mountPath: /etc/prism, readOnly: true }
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Lets the service stop sending requests here first.
            preStop:
              exec: { command: [sleep, "10"] }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - name: shared
          persistentVolumeClaim: { claimName: prism }
        - name: tls
          secret: { secretName: prism-tls }
        - name: policy
          configMap: { name: prism-policy }
---
apiVersion: v1
kind: Service
metadata:
  name: prism
spec:
  selector: { app: prism }
  ports:
    - { name: https, port: 443, targetPort: https }
