"""Correct Huoban objects as plain data, with digests computed without the product's code."""

import hashlib
import json
from random import Random
from typing import Any

Json = dict[str, Any]

# Every Flow of a project has this capability in a handler, and every Run binds this provider.
COMMON_CAPABILITY = "example.com/reporting"
COMMON_PROVIDER = "newsroom-chat"

TASKS = ["draft", "verify", "trim", "translate", "caption", "tag", "index", "review", "narrate"]
_WORDS = "harbour ferry council budget storm school market tunnel clinic 码头 渡轮 预算".split()  # noqa: SIM905


def sha256(content: str) -> str:
    return "sha256:" + hashlib.sha256(content.encode()).hexdigest()


def digest(data: object) -> str:
    """This is RFC 8785 for data with ASCII keys and no floats."""
    return sha256(json.dumps(data, sort_keys=True, separators=(",", ":"), ensure_ascii=False))


def snapshot(run_spec: Json, flow_spec: Json) -> Json:
    return {
        "flowSpecHash": digest(flow_spec),
        "profileRefHash": digest(flow_spec["profileRefs"] + run_spec.get("profileRefs", [])),
        "policyRefHash": digest(flow_spec["policyRefs"]),
        "bindingHash": digest(run_spec["bindings"]),
        "inputBindingHash": digest(run_spec["inputBindings"]),
    }


def ref(target: Json) -> Json:
    return {"name": target["metadata"]["name"]}


class Desk:
    """One team's folder. Its name is in its objects' names and its capabilities."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.random = Random(name)
        self.notes = f"# Interview notes\n\n{self._sentence()}\n"
        self.notes_path = f"{name}/notes.md"

    def capability(self, task: str) -> str:
        return f"{self.name}.example.com/{task}"

    def _sentence(self) -> str:
        return f"About {' '.join(self.random.sample(_WORDS, 6))}."

    def _object(self, kind: str, name: str, **spec: Any) -> Json:
        metadata = {"name": f"{self.name}-{name}"}
        return {
            "apiVersion": "huoban.dev/v1alpha1",
            "kind": kind,
            "metadata": metadata,
            "spec": spec,
        }

    def policy(self, number: int) -> Json:
        rules = [
            {"effect": "requireApproval", "when": {"sideEffects": ["publishRemote"]}},
            {"effect": "deny", "when": {"sideEffects": ["spendMoney", "deleteFile"]}},
        ]
        defaults = {"unknownSideEffect": "deny"}
        return self._object("Policy", f"rules-{number}", defaults=defaults, rules=rules)

    def profile(self, number: int, policy: Json) -> Json:
        data = {"maxWords": self.random.randrange(300, 2000)}
        layers = [{"name": "style", "content": self._sentence(), "data": data}]
        if number == 0:
            layers.append({"name": "risk", "data": {"requiresApproval": ["publishRemote"]}})
        return self._object("Profile", f"style-{number}", layers=layers, policyRefs=[ref(policy)])

    def skill(self, name: str, task: str) -> Json:
        target = {"path": self.notes_path, "access": ["read"]}
        return self._object(
            "Skill",
            name,
            capabilities=[self.capability(task)],
            requirements=[{"id": "notes", "type": "localPath", "target": target}],
            sideEffects={"declared": ["readFile", "writeFile"]},
        )

    def adapter(self, number: int, task: str) -> Json:
        url = f"https://{self.name}.example.com/mcp"
        requirement = {
            "id": "tool",
            "type": "mcpTool",
            "target": {"serverUrl": url, "name": task},
            "freshness": {"maxAgeSeconds": 300},
        }
        return self._object(
            "Adapter",
            f"service-{number}",
            source={"type": "mcpTool", "url": url, "tool": task},
            capabilities=[self.capability(task)],
            requirements=[requirement],
            sideEffects={"declared": ["networkAccess"]},
            trustRef={"name": f"{self.name}-trust-{number}"},
        )

    def trust(self, number: int, adapter: Json) -> Json:
        return self._object(
            "Trust",
            f"trust-{number}",
            subjectRef={"kind": "Adapter", **ref(adapter)},
            source={"type": "http", "url": adapter["spec"]["source"]["url"]},
            level="trusted",
            review={"reviewer": "standards-desk", "conclusion": self._sentence()},
        )

    def registry(self) -> Json:
        sources = [{"type": "local", "path": f"{self.name}/{f}"} for f in ("skills", "adapters")]
        index = {"includeKinds": ["Skill", "Adapter"]}
        return self._object("Registry", "providers", sources=sources, index=index)

    def flow(self, name: str, length: int) -> Json:
        stages: list[Json] = []
        tasks = self.random.sample(TASKS, len(TASKS))
        for number in range(length):
            task = tasks[number % len(tasks)]
            source: Json = {"flowInput": "notes"}
            if stages:
                source = {"stageOutput": {"stage": stages[-1]["id"], "output": "copy"}}
            stages.append(
                {
                    "id": f"{task}-{number}",
                    "requires": {"capability": self.capability(task), "role": task},
                    "inputs": [{"name": "source", "from": source}],
                    "outputs": [{"name": "copy", "artifactType": "markdown"}],
                }
            )
        handler = {
            "id": "report-progress",
            "on": "stage.succeeded",
            "delivery": "bestEffort",
            "requires": {"capability": COMMON_CAPABILITY, "role": "notifier"},
            "timeoutSeconds": 10,
            "retry": {"maxAttempts": 3},
        }
        notes = {"name": "notes", "type": "content", "required": True}
        return self._object(
            "Flow",
            name,
            inputs=[notes | {"description": self._sentence()}],
            profileRefs=[{"name": f"{self.name}-style-0"}],
            policyRefs=[{"name": f"{self.name}-rules-0"}],
            stages=stages,
            checkpoints=[{"after": stages[0]["id"], "type": "humanApproval", "required": True}],
            lifecycle=[handler],
        )

    def run(self, name: str, flow: Json, phase: str | None = None) -> Json:
        roles = (stage["requires"]["role"] for stage in flow["spec"]["stages"])
        bindings: Json = {role: {"skillRef": f"{self.name}-{role}"} for role in roles}
        for number, task in enumerate(TASKS[:3]):
            if task in bindings and self.random.random() < 0.5:
                bindings[task]["fallback"] = {"adapterRef": f"{self.name}-service-{number}"}
        notes = {"type": "content", **self._notes()}
        run = self._object(
            "Run",
            name,
            flowRef=ref(flow),
            profileRefs=[{"name": f"{self.name}-style-{self.random.choice([1, 2])}"}],
            mode="dryRun",
            bindings=bindings | {"notifier": {"skillRef": COMMON_PROVIDER}},
            inputBindings={"notes": notes},
        )
        run["spec"]["snapshot"] = snapshot(run["spec"], flow["spec"])
        if phase:
            condition = {"type": "RunPlanned", "status": "True", "reason": "AllRolesBound"}
            run["status"] = {"phase": phase, "conditions": [condition]}
        return run

    def _notes(self) -> Json:
        return {"contentRef": {"type": "file", "path": self.notes_path}, "hash": sha256(self.notes)}

    def artifact(self, number: int, run: Json, stage: str) -> Json:
        where = {"runRef": ref(run), "stage": stage}
        return self._object("Artifact", f"copy-{number}", type="markdown", **where, **self._notes())

    def checkpoint(self, number: int, artifact: Json) -> Json:
        return self._object(
            "Checkpoint",
            f"sign-off-{number}",
            **{key: artifact["spec"][key] for key in ("runRef", "stage")},
            reason=self._sentence(),
            requiredActions=["approve", "requestChanges"],
            artifactRefs=[ref(artifact)],
        )

    def envelope(self, number: int, artifact: Json) -> Json:
        return {
            "id": f"{self.name}-event-{number}",
            "type": "stage.succeeded",
            "occurredAt": "2026-07-23T09:14:00Z",
            **{key: artifact["spec"][key] for key in ("runRef", "stage")},
            "artifactRefs": [ref(artifact)],
        }
