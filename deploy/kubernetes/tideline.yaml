# Three brokers, for clients inside the Kubernetes cluster: tideline:9092 (Kafka) and tideline:9192 (gRPC).
# docs/deployment.md makes the Secrets tideline and tideline-tls.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tideline
data:
  server.properties: |
    log.dirs=/var/lib/tideline/broker
    listeners=GRPC://0.0.0.0:9192,SASL_SSL://0.0.0.0:9092,HTTP://0.0.0.0:9292

    security.protocol=SASL_SSL
    super.users=User:admin
    ssl.keystore.location=/etc/tideline-tls/tls.crt
    ssl.key.location=/etc/tideline-tls/tls.key
    ssl.truststore.location=/etc/tideline-tls/ca.crt

    zookeeper.connect=zookeeper-1.zookeeper:2281,zookeeper-2.zookeeper:2281,zookeeper-3.zookeeper:2281
    zookeeper.ssl.client.enable=true
    zookeeper.ssl.keystore.location=/etc/tideline-tls/tls.crt
    zookeeper.ssl.key.location=/etc/tideline-tls/tls.key
    zookeeper.ssl.truststore.location=/etc/tideline-tls/ca.crt
---
apiVersion: v1
kind: Service
metadata:
  name: tideline
spec:
  clusterIP: None
  # Members find each other by name before any of them is ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tideline}
  ports:
    - {name: kafka, port: 9092}
    - {name: grpc, port: 9192}
    - {name: http, port: 9292}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tideline
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tideline}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tideline
spec:
  serviceName: tideline
  replicas: 3
  ordinals: {start: 1}
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: {app.kubernetes.io/name: tideline}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tideline}
    spec:
      # Their variables would begin with TIDELINE_, as settings do.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 120
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: tideline}
      containers:
        - name: server
          image: tideline
          imagePullPolicy: IfNotPresent
          args: [server, /etc/tideline/server.properties]
          env:
            - name: TIDELINE_BROKER_ID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: "metadata.name"}
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: "metadata.namespace"}
            - name: SELF
              value: $(POD).tideline.$(NAMESPACE).svc
            - name: TIDELINE_ADVERTISED_LISTENERS
              value: GRPC://$(SELF):9192,SASL_SSL://$(SELF):9092,HTTP://$(SELF):9292
            - name: TIDELINE_INTER_BROKER_SECRET
              valueFrom:
                secretKeyRef: {name: tideline, key: inter.broker.secret}
            - name: TIDELINE_ZOOKEEPER_PASSWORD
              valueFrom:
                secretKeyRef: {name: tideline, key: zookeeper.password}
          ports:
            - {name: kafka, containerPort: 9092}
            - {name: grpc, containerPort: 9192}
            - {name: http, containerPort: 9292}
          startupProbe:
            # Recovery after a crash comes before the listeners.
            httpGet: {path: /health/live, port: http, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 900
          livenessProbe:
            httpGet: {path: /health/live, port: http, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            # So that a rollout, and the disruption budget, wait until this broker has caught up.
            httpGet: {path: "/health/ready?in-sync", port: http, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi}
            # The broker sizes its heap and its budgets by this limit, which also bounds its page cache.
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/tideline}
            - {name: tls, mountPath: /etc/tideline-tls}
            - {name: data, mountPath: /var/lib/tideline}
      volumes:
        - name: settings
          configMap: {name: tideline}
        - name: tls
          secret: {secretName: tideline-tls, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
