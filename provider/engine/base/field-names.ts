// The commonest names of Kubernetes' own fields. They reveal no secret, and errors need them.

const OF_OBJECTS = `apiVersion kind metadata spec status items data stringData binaryData type immutable rules subjects
  roleRef aggregationRule webhooks secrets imagePullSecrets automountServiceAccountToken provisioner parameters
  reclaimPolicy volumeBindingMode allowVolumeExpansion mountOptions value description globalDefault handler subsets
  name namespace generateName labels annotations finalizers ownerReferences`;
const OF_WORKLOADS = `template selector matchLabels matchExpressions key operator values replicas strategy rollingUpdate
  serviceName volumeClaimTemplates schedule jobTemplate backoffLimit restartPolicy serviceAccountName nodeSelector
  affinity tolerations effect securityContext runAsUser containers initContainers image imagePullPolicy command args env
  envFrom valueFrom secretKeyRef configMapKeyRef secretRef configMapRef fieldRef fieldPath resources requests limits cpu
  memory storage livenessProbe readinessProbe startupProbe httpGet tcpSocket exec volumes volumeMounts mountPath subPath
  readOnly secret secretName configMap emptyDir hostPath persistentVolumeClaim claimName accessModes storageClassName`;
const OF_NETWORKS = `ports port containerPort targetPort nodePort protocol clusterIP host hosts http paths path pathType
  backend service number tls ingress egress`;
const OF_ACCESS = `apiGroup apiGroups verbs group version versions cluster clusters server user users context contexts
  current-context`;

const NAMES = new Set([OF_OBJECTS, OF_WORKLOADS, OF_NETWORKS, OF_ACCESS].join(" ").split(/\s+/));

export const isFieldName = (key: string): boolean => NAMES.has(key);
