# A ZooKeeper ensemble of three, from Tideline's image. Needs Kubernetes 1.31 or later.
# docs/deployment.md makes the Secret zookeeper-tls.
apiVersion: v1
kind: ConfigMap
metadata:
  name: zookeeper
data:
  zookeeper.properties: |
    dataDir=/var/lib/tideline/zookeeper
    quorumListenOnAllIPs=true
    server.1=zookeeper-1.zookeeper:2888:3888
    server.2=zookeeper-2.zookeeper:2888:3888
    server.3=zookeeper-3.zookeeper:2888:3888

    # Every port that leaves the pod wants a certificate from the authority in ca.crt.
    secureClientPortAddress=0.0.0.0
    secureClientPort=2281
    sslQuorum=true
    ssl.keyStore.location=/etc/tideline-tls/tls.crt
    ssl.key.location=/etc/tideline-tls/tls.key
    ssl.trustStore.location=/etc/tideline-tls/ca.crt
    # A member calls from its pod's address, which no certificate can name in advance.
    ssl.quorum.clientHostnameVerification=false

    # For the probes.
    clientPortAddress=127.0.0.1
    clientPort=2181
---
apiVersion: v1
kind: Service
metadata:
  name: zookeeper
spec:
  clusterIP: None
  # Members find each other by name before any of them is ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: zookeeper}
  ports:
    - {name: client, port: 2281}
    - {name: quorum, port: 2888}
    - {name: election, port: 3888}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zookeeper
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: zookeeper}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zookeeper
spec:
  serviceName: zookeeper
  replicas: 3
  ordinals: {start: 1}
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: {app.kubernetes.io/name: zookeeper}
  template:
    metadata:
      labels: {app.kubernetes.io/name: zookeeper}
    spec:
      # Their variables would begin with TIDELINE_, as settings do.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: zookeeper}
      containers:
        - name: zookeeper
          image: tideline
          imagePullPolicy: IfNotPresent
          args: [zookeeper, /etc/tideline/zookeeper.properties]
          env:
            - name: TIDELINE_MYID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
          ports:
            - {name: client, containerPort: 2281}
            - {name: quorum, containerPort: 2888}
            - {name: election, containerPort: 3888}
          readinessProbe:
            # A member names its mode only while it is part of a quorum.
            exec:
              command: [bash, -c, "exec 3<>/dev/tcp/127.0.0.1/2181 && echo srvr >&3 && grep -q ^Mode: <&3"]
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            exec:
              command: [bash, -c, "exec 3<>/dev/tcp/127.0.0.1/2181 && echo ruok >&3 && grep -q imok <&3"]
            timeoutSeconds: 5
            initialDelaySeconds: 30
          resources:
            requests: {cpu: 100m, memory: 1Gi}
            # Half of it is the heap.
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/tideline}
            - {name: tls, mountPath: /etc/tideline-tls}
            - {name: data, mountPath: /var/lib/tideline}
      volumes:
        - name: settings
          configMap: {name: zookeeper}
        - name: tls
          secret: {secretName: zookeeper-tls, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
