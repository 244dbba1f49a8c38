// A story's two drawings: its timeline and its character graph.

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const clipped = (name, most) => {
  const letters = [...name];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : name;
};

function timeline(page, length, goTo) {
  const share = (offset) => `${(100 * offset) / length}%`;
  const bar = ([start, end], kind, title, label = "") => {
    const style = `left: ${share(start)}; width: ${share(end - start)}`;
    const attributes = { class: kind, style, title, "aria-label": title, onclick: () => goTo(start) };
    return html("button", { ...attributes, tabindex: kind === "scene" ? null : -1 }, label);
  };
  const lane = (name, bars) =>
    bars.length ? [html("span", { title: name }, name), html("div", {}, bars)] : [];
  const scenes = page.scenes.map(([start, end, words, title], at) => {
    const about = `Scene ${at + 1}${title ? `, ${title}` : ""}: ${plural(words, "word")}`;
    return bar([start, end], "scene", about, (end - start) / length > 0.035 ? `${at + 1}` : "");
  });
  const people = (page.scenes.length > 1 ? page.cast : []).map(({ name, scenes: own }) =>
    lane(name, own.map((n) => bar(page.scenes[n - 1], "present", `${name} in scene ${n}`))));
  const findings = page.findings.map(({ message, passages }, at) =>
    lane(`Finding ${at + 1}`, [
      bar([passages[0].start, passages.at(-1).end], "reach", message),
      ...passages.map(({ start, end }) => bar([start, end], "clash", message)),
    ]));
  return html("figure", {},
    html("figcaption", {}, html("b", {}, "Timeline"), "The story from start to end. Click to go there."),
    html("div", { class: "timeline" },
      lane("Scenes", scenes), people, findings,
      lane("Loops", page.loops.map((span) => bar(span, "repeat", "Repeats an earlier passage"))),
      lane("Not read", page.unread.map((span) => bar(span, "gap", "The check did not read this")))));
}

function characterLinks({ cast, ties }) {
  return cast.flatMap((one, a) => cast.slice(0, a).map((other, b) => {
    const names = [one.name, other.name];
    const theirs = ties.filter((tie) => tie.a !== tie.b && names.includes(tie.a) && names.includes(tie.b));
    const relation = [...new Set(theirs.map((tie) => tie.relation.replaceAll("_", " ").replace(/ (of|with)$/, "")))].join(", ");
    const scenes = new Set(other.scenes);
    return { a, b, names, relation, shared: one.scenes.filter((n) => scenes.has(n)).length };
  })).filter((link) => link.shared || link.relation);
}

function characterGraph(page) {
  const { cast } = page;
  if (!cast.length) return null;
  const reach = cast.length === 1 ? [0, 0] : [115, cast.length === 2 ? 0 : 55 + 5 * Math.min(cast.length, 10)];
  const places = cast.map((_, at) => {
    const angle = (2 * Math.PI * at) / cast.length - (cast.length === 2 ? Math.PI : Math.PI / 2);
    return [reach[0] * Math.cos(angle), reach[1] * Math.sin(angle)];
  });
  // In a long story everyone meets everyone, and all those lines would say nothing.
  const every = characterLinks(page);
  const strongest = new Set([...every].sort((a, b) => b.shared - a.shared).slice(0, 2 * cast.length));
  const links = every.filter((link) => strongest.has(link) || link.relation);
  const mostShared = Math.max(2, ...links.map((link) => link.shared));
  const mostMentions = Math.max(1, ...cast.map((each) => each.mentions));
  const lines = links.map(({ a, b, names, relation, shared }) => {
    const [[x1, y1], [x2, y2]] = [places[a], places[b]];
    const ends = { x1, y1, x2, y2 };
    const width = 0.5 + (5 * shared) / mostShared;
    return svg("g", { class: "link" },
      svg("title", {}, `${names.join(" and ")} share ${plural(shared, "scene")}`),
      shared > 0 && svg("line", { ...ends, class: "shared", "stroke-width": width }),
      relation && svg("line", { ...ends, class: "tie" }));
  });
  // Off the middle, where the lines that cross the circle would all put their words.
  const relations = links.filter((link) => link.relation).map(({ a, b, relation }) => {
    const along = [1, cast.length - 1].includes(a - b) ? 0.5 : 0.6;
    const [x, y] = [0, 1].map((axis) => places[a][axis] * along + places[b][axis] * (1 - along));
    return svg("text", { x, y: y + (cast.length === 2 ? -6 : 3), class: "relation" }, clipped(relation, 22));
  });
  const nodes = cast.map(({ name, mentions }, at) => {
    const [x, y] = places[at];
    const r = 4 + 10 * Math.sqrt(mentions / mostMentions);
    return svg("g", { class: "person" },
      svg("title", {}, `${name}: ${plural(mentions, "mention")}`),
      svg("circle", { cx: x, cy: y, r }),
      svg("text", { x, y: y < -1 ? y - r - 5 : y + r + 13 }, clipped(name, 18)));
  });
  const viewBox = `-185 ${-reach[1] - 36} 370 ${2 * reach[1] + 72}`;
  const label = `Characters: ${cast.map((each) => each.name).join(", ")}`;
  return html("figure", {},
    html("figcaption", {}, html("b", {}, "Characters"),
      "Dots grow with mentions, lines with shared scenes. Dashes are stated ties.",
      links.length < every.length && " Only the strongest lines are drawn."),
    svg("svg", { class: "graph", viewBox, role: "img", "aria-label": label }, lines, relations, nodes));
}
