// Documents of every kind for test/project. They fit the schemas, their references resolve, and
// their values begin, end or extend those that a list would offer.

import { Document, isMap, isScalar, visit } from "yaml";
import type { Dice } from "./typist";

const SKILLS = ["note", "writer", "writer2", "writer-2"];
const STAGES = ["draft", "dr", "proof", "初稿", "初稿二"];
const RUNS = ["mon", "day"];

function object(kind: string, name: string, spec: unknown) {
  return { apiVersion: "huoban.dev/v1alpha1", kind, metadata: { name }, spec };
}

/** A file of objects that the documents refer to, beside those of test/project. */
export const NAMED = [
  ...SKILLS.map((name) =>
    object("Skill", name, { capabilities: ["example.dev/writing"], sideEffects: { declared: [] } }),
  ),
  object("Flow", "steps", { stages: STAGES.map((id) => ({ id, uses: "writer" })) }),
  ...RUNS.map((name) => object("Run", name, { flowRef: { name: "steps" }, mode: "dryRun" })),
]
  .map((data) => new Document(data).toString())
  .join("---\n");

export function objects(dice: Dice): Record<string, unknown>[] {
  const skill = () => dice.pick("note-writer", ...SKILLS);
  const capability = () => `example.dev/${dice.pick("writing", "writ", "proof", "w")}`;
  const path = () => dice.pick("providers", "providers/", "providers/note", "run", "flow.yaml");
  const requires = (role: string) => ({ capability: capability(), role });
  const runRef = () => ({ name: dice.pick(...RUNS) });
  const stage = () => dice.pick(...STAGES);
  const specs = {
    Skill: {
      capabilities: [capability()],
      outputs: [{ name: "name", artifactType: dice.pick("test", "report", "mark") }],
      sideEffects: { declared: ["readFile", "networkAccess"] },
    },
    Adapter: {
      source: { type: "skillMd", path: path() },
      capabilities: [capability()],
      sideEffects: { declared: [] },
    },
    Profile: { layers: [{ name: "risk", content: "name\n\ntype: 先问\ncontent\n" }] },
    Flow: {
      inputs: [{ name: "a", type: dice.pick("object", "text"), required: true }],
      stages: [
        { id: "draft2", requires: requires("writer2") },
        { id: stage(), requires: requires(dice.pick("writer", "作者")) },
        { id: "uses", uses: skill() },
      ],
      lifecycle: [
        {
          id: "on",
          on: dice.pick("run.failed", "stage.started"),
          delivery: "bestEffort",
          requires: requires("write"),
          timeoutSeconds: 1,
          retry: { maxAttempts: 1 },
        },
      ],
    },
    Run: {
      flowRef: { name: "publish-note", generation: 1 },
      mode: dice.pick("dryRun", "execute"),
      bindings: { writer: { skillRef: skill() }, read: { skillRef: skill() } },
    },
    Checkpoint: { runRef: runRef(), stage: stage(), requiredActions: ["approve"] },
    Policy: { rules: [{ effect: "deny", when: { capabilities: [capability()] } }] },
    Artifact: { runRef: runRef(), type: "test", contentRef: { type: "file", path: path() } },
    Registry: { sources: [{ type: "local", path: path() }] },
    Trust: {
      subjectRef: { kind: "Skill", name: skill() },
      source: { type: "git" },
      level: dice.pick("reviewed", "trusted"),
    },
  };
  return Object.entries(specs).map(([kind, spec]) => ({
    apiVersion: "huoban.dev/v1alpha1",
    kind,
    metadata: { name: dice.pick("name", "a"), ...(dice.chance(0.2) && { labels: { na: "kind" } }) },
    spec,
  }));
}

/** With its keys in any order, and some blank lines, comments, quotes and flow style. */
export function asYaml(data: unknown, dice: Dice): string {
  const document = new Document(data);
  visit(document, {
    Collection(_key, node, path) {
      if (path.length === 1) return;
      if (isMap(node) && dice.chance(0.5)) node.items.reverse();
      node.flow = path.length > 3 && !JSON.stringify(node).includes("\\n") && dice.chance(0.15);
    },
    Pair(_key, { key, value }, path) {
      if (!isScalar(key) || key.value === "apiVersion") return;
      if (path.some((node) => "flow" in node && node.flow)) return;
      const isFirst = path.some((node) => isMap(node) && node.items[0]?.key === key);
      key.spaceBefore = !isFirst && dice.chance(0.15);
      if (!isScalar(value) || typeof value.value !== "string" || value.value.includes("\n")) return;
      if (dice.chance(0.08)) value.comment = " name";
      if (dice.chance(0.08)) value.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false }).trimEnd();
}
