"""sandbox_controller.py PORT NAMESPACE: stands in for agent-sandbox's controller, and for the garbage collector.

It reaches the cluster on that port of loopback, without a log-in, and keeps to the one namespace.
"""

import json
import sys
import time
import urllib.error
import urllib.request
from datetime import UTC, datetime

PORT, NAMESPACE = sys.argv[1:]
SANDBOX_VERSION = "agents.x-k8s.io/v1beta1"
PODS = f"api/v1/namespaces/{NAMESPACE}/pods"
VOLUME_CLAIMS = f"api/v1/namespaces/{NAMESPACE}/persistentvolumeclaims"
SANDBOXES = f"apis/{SANDBOX_VERSION}/namespaces/{NAMESPACE}/sandboxes"
CLAIMS = f"apis/extensions.{SANDBOX_VERSION}/namespaces/{NAMESPACE}/sandboxclaims"
POOLS = f"apis/extensions.{SANDBOX_VERSION}/namespaces/{NAMESPACE}/sandboxwarmpools"
TEMPLATES = f"apis/extensions.{SANDBOX_VERSION}/namespaces/{NAMESPACE}/sandboxtemplates"
SPARE = "agents.x-k8s.io/warm-pool-sandbox"
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask(method, path, body=None):
    kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
    data = json.dumps(body).encode() if body else None
    headers = {"Content-Type": kind, "Host": "cluster.invalid"}
    request = urllib.request.Request(f"http://127.0.0.1:{PORT}/{path}", data, headers, method=method)
    with OPENER.open(request) as answer:
        return json.load(answer)


def listed(path):
    return {item["metadata"]["name"]: item for item in ask("GET", path)["items"]}


def owned_by(owner):
    about = owner["metadata"]
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": about["name"], "uid": about["uid"]}
    return {"ownerReferences": [reference | {"controller": True}]}


def owners_of(item):
    return {owner["uid"] for owner in item["metadata"].get("ownerReferences", [])}


def set_status(path, item, status):
    if item.get("status") != status:
        ask("PATCH", f"{path}/{item['metadata']['name']}", {"status": status})


def reconcile_sandbox(name, sandbox, pods, volume_claims):
    spec = sandbox["spec"]
    expired = "shutdownTime" in spec and datetime.fromisoformat(spec["shutdownTime"]) < datetime.now(UTC)
    reason = "SandboxExpired" if expired else "SandboxSuspended" if spec.get("operatingMode") == "Suspended" else None
    set_status(SANDBOXES, sandbox, {"conditions": [{"type": "Ready", "reason": reason or "DependenciesReady"}]})
    if reason and name in pods:
        ask("DELETE", f"{PODS}/{name}")
    if reason or name in pods:
        return

    volumes = []
    for template in spec.get("volumeClaimTemplates", []):
        claim = f"{template['metadata']['name']}-{name}"
        volumes.append({"name": template["metadata"]["name"], "persistentVolumeClaim": {"claimName": claim}})
        if claim not in volume_claims:
            ask("POST", VOLUME_CLAIMS, {"metadata": {"name": claim} | owned_by(sandbox), "spec": template["spec"]})
    labels = sandbox["metadata"].get("labels", {}) | {"agents.x-k8s.io/sandbox-name-hash": "0"}
    metadata = {"name": name, "labels": labels} | owned_by(sandbox)
    ask("POST", PODS, {"metadata": metadata, "spec": spec["podTemplate"]["spec"] | {"volumes": volumes}})


def reconcile_pool(name, pool, sandboxes, claims):
    spares = [one for one, sandbox in sandboxes.items() if pool["metadata"]["uid"] in owners_of(sandbox)]
    taken = set().union(*map(owners_of, sandboxes.values()))
    for claim in claims.values():
        if spares and claim["spec"]["warmPoolRef"]["name"] == name and claim["metadata"]["uid"] not in taken:
            spare = spares.pop()
            ask("PATCH", f"{SANDBOXES}/{spare}", {"metadata": {"labels": {SPARE: None}} | owned_by(claim)})
            set_status(CLAIMS, claim, {"sandbox": {"name": spare}})
    set_status(POOLS, pool, {"readyReplicas": len(spares)})
    if len(spares) < pool["spec"]["replicas"]:
        spec = listed(TEMPLATES)[pool["spec"]["sandboxTemplateRef"]["name"]]["spec"]
        metadata = {"generateName": f"{name}-", "labels": {SPARE: "0"}} | owned_by(pool)
        ask("POST", SANDBOXES, {"apiVersion": SANDBOX_VERSION, "kind": "Sandbox", "metadata": metadata, "spec": spec})


def reconcile():
    # What is owned is listed before its owners, so that an owner which is missing has really gone.
    everything = {path: listed(path) for path in (PODS, VOLUME_CLAIMS, SANDBOXES, CLAIMS, POOLS)}
    present = {item["metadata"]["uid"] for items in everything.values() for item in items.values()}
    for path, items in everything.items():
        for name, item in items.items():
            if owners_of(item) - present:
                ask("DELETE", f"{path}/{name}")
    for name, sandbox in everything[SANDBOXES].items():
        reconcile_sandbox(name, sandbox, everything[PODS], everything[VOLUME_CLAIMS])
    for name, pool in everything[POOLS].items():
        reconcile_pool(name, pool, everything[SANDBOXES], everything[CLAIMS])


if __name__ == "__main__":
    while True:
        try:
            reconcile()
        except urllib.error.HTTPError as error:
            if error.code not in (404, 409):
                raise
        time.sleep(0.2)
