# Has cert-manager fill and renew the Secrets tideline-tls and zookeeper-tls. docs/deployment.md fills in @NAMESPACE@.
# The authority is the cluster's own, because any certificate that it signs lets its holder into ZooKeeper.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: tideline-self-signed
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: tideline-authority
spec:
  isCA: true
  commonName: Tideline authority
  secretName: tideline-authority
  duration: 87600h
  # Clients hold a copy of this certificate, which stays good while the key does.
  privateKey: {rotationPolicy: Never}
  issuerRef: {name: tideline-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: tideline
spec:
  ca: {secretName: tideline-authority}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: tideline
spec:
  commonName: tideline
  secretName: tideline-tls
  dnsNames: [tideline, tideline.@NAMESPACE@.svc, "*.tideline.@NAMESPACE@.svc"]
  usages: [digital signature, key encipherment, server auth, client auth]
  issuerRef: {name: tideline}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: zookeeper
spec:
  commonName: zookeeper
  secretName: zookeeper-tls
  dnsNames: [zookeeper-1.zookeeper, zookeeper-2.zookeeper, zookeeper-3.zookeeper]
  usages: [digital signature, key encipherment, server auth, client auth]
  issuerRef: {name: tideline}
