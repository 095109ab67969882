"""Prints a seeded cluster as `kubectl get pods,pdb,ds,sts,nodes -A -o json` would.

usage: generate.py PODS SEED

There is one node and one budget for each 30 pods, and each node runs two DaemonSets. The other pods belong
to Deployments, a third of them with a sidecar, and to etcd StatefulSets. Like kubectl, it sorts keys,
indents by four and leaves out managedFields.
"""

import json
import random
import sys
import uuid

PODS, SEED = map(int, sys.argv[1:])
NODES = BUDGETS = PODS // 30
TIME = "2026-01-05T09:30:00Z"
AGENTS = ["kube-proxy", "log-agent"]
rng = random.Random(SEED)


def uid():
    return str(uuid.UUID(int=rng.getrandbits(128)))


def token(length):
    return "".join(rng.choices("bcdfghjklmnpqrstvwxz2456789", k=length))


def meta(name, namespace=None, **more):
    scope = {"namespace": namespace} if namespace else {}
    version = str(rng.randrange(10**8))
    return dict(name=name, uid=uid(), resourceVersion=version, creationTimestamp=TIME, generation=1, **scope, **more)


def render(api_version, kind, metadata, spec, status):
    item = dict(apiVersion=api_version, kind=kind, metadata=metadata, spec=spec, status=status)
    return " " * 8 + json.dumps(item, indent=4, sort_keys=True).replace("\n", "\n" + " " * 8)


def container(name):
    return {
        "name": name,
        "image": f"registry.example.com/platform/{name}:v1.{rng.randrange(40)}.0",
        "imagePullPolicy": "IfNotPresent",
        "args": ["--config=/etc/app/config.yaml", "--log-format=json"],
        "env": [{"name": f"SETTING_{n}", "value": token(16)} for n in range(rng.randrange(2, 8))],
        "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10},
        "resources": {"limits": {"memory": "512Mi"}, "requests": {"cpu": "100m", "memory": "256Mi"}},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "volumeMounts": [{"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": "kube-api-access"}],
    }


def pod_template(app, namespace, kind, owner, names):
    """One workload's pod as text, with @MARKS@ for what differs among its pods."""
    labels = {"app": app, "team": namespace, "pod-template-hash": token(10)}
    labels |= {f"app.kubernetes.io/{k}": v for k, v in dict(name=app, instance=app, version="1.4.2").items()}
    reference = dict(apiVersion="apps/v1", kind=kind, name=owner, uid=uid(), controller=True, blockOwnerDeletion=True)
    notes = {"checksum/config": token(64), "prometheus.io/scrape": "true"}
    metadata = meta("@NAME@", namespace, labels=labels, annotations=notes, ownerReferences=[reference])
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    ]
    volumes = [{"name": "kube-api-access", "projected": {"defaultMode": 420, "sources": sources}}]
    if len(names) > 1:
        volumes.append({"name": "scratch", "emptyDir": {}})
    if kind == "StatefulSet":
        volumes.append({"name": "data", "persistentVolumeClaim": {"claimName": "data-@NAME@"}})
    spec = {
        "nodeName": "@NODE@",
        "containers": [container(name) for name in names],
        "volumes": volumes,
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {"runAsNonRoot": True},
        "serviceAccountName": app,
        "terminationGracePeriodSeconds": 30,
        "tolerations": [
            {"effect": "NoExecute", "key": f"node.kubernetes.io/{key}", "operator": "Exists", "tolerationSeconds": 300}
            for key in ["not-ready", "unreachable"]
        ],
    }
    if kind == "StatefulSet" or rng.random() < 0.2:
        term = {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": "kubernetes.io/hostname"}
        spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    conditions = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"]
    status = {
        "phase": "Running",
        "qosClass": "Burstable",
        "startTime": TIME,
        "hostIP": "10.0.3.17",
        "podIP": "10.244.8.21",
        "podIPs": [{"ip": "10.244.8.21"}],
        "conditions": [dict(type=t, status="True", lastProbeTime=None, lastTransitionTime=TIME) for t in conditions],
        "containerStatuses": [
            {
                "name": c["name"],
                "image": c["image"],
                "imageID": f"{c['image']}@sha256:{token(64)}",
                "containerID": f"containerd://{token(64)}",
                "ready": True,
                "restartCount": 0,
                "state": {"running": {"startedAt": TIME}},
            }
            for c in spec["containers"]
        ],
    }
    return render("v1", "Pod", metadata | {"uid": "@UID@"}, spec, status)


def pod(template, name, node):
    return template.replace("@NAME@", name).replace("@NODE@", f"node-{node:05}").replace("@UID@", uid())


def items():
    for agent in AGENTS:
        template = pod_template(agent, "kube-system", "DaemonSet", agent, [agent])
        yield from (pod(template, f"{agent}-{token(5)}{node}", node) for node in range(NODES))
        yield render("apps/v1", "DaemonSet", meta(agent, "kube-system"), {}, {})
    left = PODS - len(AGENTS) * NODES
    for number in range(BUDGETS):
        app, namespace = f"service-{number}", f"team-{number // 25}"
        if number % 25 == 0:
            size, template = 3, pod_template(app, namespace, "StatefulSet", app, ["etcd"])
            names = [f"{app}-{n}" for n in range(size)]
            yield render("apps/v1", "StatefulSet", meta(app, namespace), {"replicas": size}, {})
        else:
            share = left // (BUDGETS - number)
            size = left if number == BUDGETS - 1 else rng.randint(share // 2, share * 3 // 2)
            owner, containers = f"{app}-{token(10)}", [app, "proxy"][: 1 + (rng.random() < 1 / 3)]
            template = pod_template(app, namespace, "ReplicaSet", owner, containers)
            names = [f"{owner}-{token(3)}{n:02}" for n in range(size)]
        left -= size
        yield from (pod(template, name, node) for name, node in zip(names, rng.sample(range(NODES), size)))
        spec = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": app}}}
        counts = dict(expectedPods=size, currentHealthy=size, desiredHealthy=size - 1, disruptionsAllowed=1)
        yield render("policy/v1", "PodDisruptionBudget", meta(app, namespace), spec, counts | {"observedGeneration": 1})
    for node in range(NODES):
        name = f"node-{node:05}"
        labels = {"kubernetes.io/hostname": name, "pool": f"pool-{node % 10}"}
        yield render("v1", "Node", meta(name, labels=labels), {}, {"conditions": [{"type": "Ready", "status": "True"}]})


separator = '{\n    "apiVersion": "v1",\n    "items": [\n'
for item in items():
    sys.stdout.write(separator + item)
    separator = ",\n"
print('\n    ],\n    "kind": "List",\n    "metadata": {\n        "resourceVersion": ""\n    }\n}')
