// Text from tools, requests and replies reaches the page only as text nodes.
const $ = (id) => document.getElementById(id);
const RANKED = 8;

let initialTools = "";
let pending = new AbortController();

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// parse keeps numbers as they were written where the browser can, so that large integers are not rounded.
function parse(text) {
  return JSON.parse(text, (_, value, context) => (typeof value === "number" && context ? JSON.rawJSON(context.source) : value));
}

// layOut indents JSON, with short values on one line.
function layOut(value, indent = "", width = 56) {
  const flat = JSON.stringify(value);
  if (value === null || typeof value !== "object" || JSON.isRawJSON?.(value)) return flat;
  const isList = Array.isArray(value);
  const inner = indent + "  ";
  const items = Object.entries(value).map(([key, item]) => {
    const label = isList ? "" : JSON.stringify(key) + ": ";
    return label + layOut(item, inner, 56 - label.length);
  });
  const [open, close] = isList ? "[]" : "{}";
  const line = open + items.join(", ") + close;
  if (indent.length + line.length <= width && !line.includes("\n")) return line;
  return `${open}\n${inner}${items.join(",\n" + inner)}\n${indent}${close}`;
}

async function send(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  if ($("key").value) headers.Authorization = "Bearer " + $("key").value.trim();
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal });
  const text = await response.text();
  if (response.status === 401) {
    $("unlock").hidden = false;
    throw new Error("This server needs its API key. Enter it above.");
  }
  if (!response.ok) {
    const { error } = JSON.parse(text);
    throw new Error(error.message ?? error);
  }
  return text;
}

function showError(error) {
  $("error").hidden = !error;
  $("error").textContent = error?.message ?? "";
  if (error) $("answer").hidden = true;
}

// checkTools reports on the editor's text, and returns what is wrong with it.
function checkTools() {
  let problem;
  try {
    const tools = JSON.parse($("tools").value);
    const count = (tools.tools ?? tools).length ?? 1;
    $("tools-status").textContent = count === 1 ? "1 tool" : `${count} tools`;
    if (count === 0) problem = new Error("Add a tool first.");
  } catch (error) {
    problem = new Error("The tools are not valid JSON: " + error.message);
    $("tools-status").textContent = "not valid JSON";
  }
  $("tools-status").className = problem ? "bad" : "";
  return problem;
}

function restoreTools() {
  $("tools").value = initialTools;
  checkTools();
}

function fill(bar, share) {
  bar.style.width = 100 * Math.min(Math.max(share || 0, 0), 1) + "%";
  return bar;
}

function chartRow(label, share, figure, className = "") {
  const bar = element("span", "bar", fill(element("i", ""), share));
  return element("div", className, element("span", "", label), bar, element("span", "", figure));
}

function callCard(call) {
  const reasons = (call.reasons ?? []).map((reason) => element("p", "", element("small", "", reason.code), reason.message));
  const verdict = call.reasons ? "withheld" : "delivered";
  const argumentText = layOut(call.arguments ?? {}).replace(/\n */g, " ");
  return element("div", "call " + verdict, element("em", "", verdict), element("b", "", call.name), element("code", "", argumentText), ...reasons);
}

function showCalls(reply, exact) {
  const cards = [...exact.function_calls, ...exact.suppressed_calls].map(callCard);
  $("calls").replaceChildren(...(cards.length ? cards : [element("div", "call none", reply.text || "No call: no tool fits this request.")]));
  $("confidence").textContent = reply.confidence.toFixed(2);
  fill($("confidence-bar"), reply.confidence);
  const notes = [
    reply.function_calls.length && reply.suppressed_calls.length && "While one call is withheld, an agent runs none of them.",
    reply.reasoning && "Reasoning: " + reply.reasoning,
    reply.no_tool_near && "No tool is near this request.",
    reply.unused.length && "This model did not read: " + reply.unused.join(", ") + ".",
  ];
  $("notes").replaceChildren(...notes.filter(Boolean).map((note) => element("li", "", note)));
}

// showShortlist lists the tools that the model saw, and the next best.
function showShortlist(offered, ranked) {
  const seen = new Set(offered.map((match) => match.name));
  const matches = [...ranked, ...offered.filter((match) => !ranked.some((other) => other.name === match.name))];
  const scores = matches.map((match) => match.score);
  const low = Math.min(0, ...scores);
  const range = Math.max(...scores) - low;
  const row = ({ name, score }) => chartRow(name, (score - low) / range, score.toFixed(2), seen.has(name) ? "" : "left-out");
  $("shortlist").replaceChildren(...matches.map(row));
  $("offered").textContent = `the model saw ${offered.length}`;
}

function showWork({ timings, usage }) {
  const stages = { wait: timings.wait_ms, "read tools": timings.pin_ms, rank: timings.rank_ms, prefill: timings.prefill_ms, decode: timings.decode_ms };
  const total = Object.values(stages).reduce((sum, ms) => sum + ms);
  $("total").textContent = total.toFixed(total < 10 ? 1 : 0) + " ms";
  $("timings").replaceChildren(...Object.entries(stages).map(([stage, ms]) => chartRow(stage, ms / total, ms.toFixed(1) + " ms")));
  const counts = {
    "Tool tokens reused / read": `${usage.reused_tokens} / ${usage.pinned_tokens}`,
    "Request / answer tokens": `${usage.prompt_tokens} / ${usage.answer_tokens}`,
  };
  $("tokens").replaceChildren(...Object.entries(counts).flatMap(([label, count]) => [element("dt", "", label), element("dd", "", count)]));
}

async function ask() {
  pending.abort();
  const { signal } = (pending = new AbortController());
  $("answer").classList.add("stale");
  $("send").textContent = "Working…";
  try {
    const problem = checkTools();
    if (problem) throw problem;
    let body = JSON.stringify({
      input: $("request").value,
      system: $("system").value || undefined,
      threshold: $("threshold").value ? Number($("threshold").value) : undefined,
      top: RANKED,
    });
    // The tools go as typed. Unchanged ones are the server's own, unless they are the example.
    if ($("tools").value !== initialTools || $("examples").childElementCount) body = `${body.slice(0, -1)},"tools":${$("tools").value}}`;
    const text = await send("call", body, signal);
    const ranking = JSON.parse(await send("rank", body, signal));
    const reply = JSON.parse(text);
    showCalls(reply, parse(text));
    showShortlist(reply.offered, ranking.matches);
    showWork(reply);
    $("raw").textContent = layOut(parse(text));
    showError(null);
    $("answer").hidden = false;
  } catch (error) {
    if (signal.aborted) return;
    showError(error);
  }
  $("answer").classList.remove("stale");
  $("send").textContent = "Send";
}

function exampleButton(request) {
  const button = element("button", "quiet", request);
  button.type = "button";
  button.onclick = () => {
    $("request").value = request;
    ask();
  };
  return button;
}

async function start() {
  try {
    const { id, thimble: info } = JSON.parse(await send("v1/models")).data[0];
    $("model").textContent = `${id} · ${info.layers} layers · ${info.kernel} · ${info.threads} ${info.threads === 1 ? "thread" : "threads"}`;
    const standing = parse(await send("tools")).map((tool) => tool.function);
    const { tools, requests } = standing.length ? { tools: standing, requests: [] } : parse(await send("example.json"));
    initialTools = layOut(tools);
    $("examples").replaceChildren(...requests.map(exampleButton));
    if (!$("tools").value) restoreTools();
    $("unlock").hidden = true;
    showError(null);
  } catch (error) {
    showError(error);
  }
}

for (const [form, action] of [["ask", ask], ["unlock", start]]) {
  $(form).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}
$("tools").oninput = checkTools;
$("restore").onclick = restoreTools;
start();
