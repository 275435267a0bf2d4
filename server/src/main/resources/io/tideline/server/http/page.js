// Polls the broker's feed and draws it. Names come from clients, so they only ever go into textContent.

const POLL_MS = 1000;
const PATIENCE_MS = 4000;
const CHART_MS = 60_000;
const NEW_LEADER_MS = 15_000;
const MAX_CHANGES = 8;
const MAX_PROBLEMS = 3;
const WATERMARK_PERCENT = 80;
const HUES = [172, 208, 268, 318, 88, 44];
const CONDITIONS = {
  "offline": ["offline", "bad"],
  "below-min-isr": ["below min ISR", "bad"],
  "under-replicated": ["under-replicated", "warn"],
  "moving": ["moving", "plain"],
  "healthy": ["", "good"],
};

const byId = id => document.getElementById(id);
const whole = number => Math.round(number).toLocaleString("en");
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const clock = date => date.toLocaleTimeString("en-GB");
const sum = numbers => numbers.reduce((total, number) => total + number, 0);

let last;
let lastHeard;
let history = [];
let changes = [];
let changesSeen = 0;
const brokerRates = new Map();

function byteRate(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  const scaled = bytes / 1000 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 100 ? 1 : 0)} ${["B", "kB", "MB", "GB"][power]}/s`;
}

/** Leaves equal text alone, so that a selection survives. */
function write(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

/** Makes the children match the items. A node stays with its key, as does what was noted on it. */
function list(parent, template, items, keyOf, draw) {
  const old = new Map([...parent.children].map(node => [node.dataset.key, node]));
  items.forEach((item, index) => {
    const key = String(keyOf(item));
    const node = old.get(key) ?? byId(template).content.firstElementChild.cloneNode(true);
    old.delete(key);
    node.dataset.key = key;
    draw(node, item, selector => node.querySelector(selector));
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
  old.forEach(node => node.remove());
}

function colour(node, broker, present) {
  node.style.setProperty("--hue", HUES[(broker + HUES.length - 1) % HUES.length]);
  node.classList.toggle("absent", !present);
}

function drawChip(node, broker, present) {
  write(node, broker ?? "–");
  colour(node, broker ?? 0, present);
}

function drawVerdict(text, tone) {
  write(byId("verdict"), text);
  byId("verdict").dataset.tone = tone;
  document.title = `${text} · Tideline`;
}

function drawHeader(feed) {
  const troubles = [
    [feed.brokers.filter(broker => broker.status !== "up").length, n => `${count(n, "broker")} down`, "warn"],
    [feed.offline, n => `${count(n, "partition")} offline`, "bad"],
    [feed.belowMinIsr, n => `${whole(n)} below min ISR`, "bad"],
    [feed.underReplicated, n => `${whole(n)} under-replicated`, "warn"],
    [feed.controller === undefined, () => "No controller", "bad"],
    [feed.brokers.filter(broker => broker.zooKeeperTrouble).length, n => `${whole(n)} without ZooKeeper`, "bad"],
    [feed.brokers.reduce((sum, broker) => sum + (broker.incidents ?? 0), 0), n => `${count(n, "incident")} in cluster health`, "warn"],
    [feed.mirrors.filter(mirror => mirror.problems.length).length, n => `${count(n, "mirror")} in trouble`, "bad"],
  ].filter(([n]) => n);
  if (troubles.length === 0) {
    drawVerdict(feed.moving ? `Healthy · ${whole(feed.moving)} moving` : "Healthy", "good");
  } else {
    const grave = troubles.some(([, , tone]) => tone === "bad");
    drawVerdict(troubles.map(([n, words]) => words(n)).join(" · "), grave ? "bad" : "warn");
  }
  write(byId("whereabouts"), `Cluster ${feed.cluster} · seen from broker ${feed.self}`);
  const trouble = feed.brokers.find(broker => broker.id === feed.self)?.zooKeeperTrouble;
  warn(trouble ? `Leaders and ISRs may be out of date here. ${trouble}` : "");
}

function warn(text) {
  byId("warning").hidden = !text;
  write(byId("warning-text"), text);
  const others = last?.brokers.filter(broker => broker.http && broker.id !== last.self) ?? [];
  list(byId("elsewhere"), "link", others, broker => broker.id, (link, broker) => {
    write(link, `Ask broker ${broker.id}`);
    link.href = `${location.protocol}//${broker.http}/`;
  });
}

/** By each broker's own clock, since its report may be older than the feed. */
function measure(feed) {
  for (const broker of feed.brokers) {
    const before = last?.brokers.find(other => other.id === broker.id);
    const seconds = (broker.uptimeMs - before?.uptimeMs) / 1000;
    if (seconds > 0) {
      const rate = total => Math.max(0, broker[total] - before[total]) / seconds;
      brokerRates.set(broker.id, {bytesIn: rate("bytesIn"), bytesOut: rate("bytesOut"), recordsIn: rate("recordsIn")});
    } else if (seconds !== 0) {
      brokerRates.delete(broker.id);
    }
  }
  if (brokerRates.size > 0) {
    const total = rate => sum(feed.brokers.map(broker => brokerRates.get(broker.id)?.[rate] ?? 0));
    const at = performance.now();
    history = history.filter(point => point.at > at - CHART_MS);
    history.push({at, bytesIn: total("bytesIn"), bytesOut: total("bytesOut"), recordsIn: total("recordsIn")});
  }
}

function drawThroughput() {
  const now = history.at(-1);
  if (!now) return;
  write(byId("bytes-in"), byteRate(now.bytesIn));
  write(byId("bytes-out"), byteRate(now.bytesOut));
  write(byId("records-in"), `${whole(now.recordsIn)} records/s`);
  const top = Math.max(1, ...history.flatMap(point => [point.bytesIn, point.bytesOut]));
  const span = Math.max(1, now.at - history[0].at);
  const line = rate =>
    "M" + history.map(point => `${100 * (point.at - history[0].at) / span},${97 - 90 * point[rate] / top}`).join("L");
  byId("line-in").setAttribute("d", line("bytesIn"));
  byId("line-out").setAttribute("d", line("bytesOut"));
  byId("area-in").setAttribute("d", `${line("bytesIn")}V100H0Z`);
}

function statusOf(broker) {
  if (broker.status === "down" || broker.status === "fenced") return [broker.status, "bad"];
  if (broker.status !== "up") return [broker.status, "warn"];
  if (broker.uptimeMs === undefined) return ["not answering", "warn"];
  if (broker.zooKeeperTrouble) return ["no ZooKeeper", "warn"];
  return broker.service === "in-service" ? ["up", "good"] : [broker.service, "plain"];
}

function drawBrokers(feed) {
  list(byId("brokers"), "broker", feed.brokers, broker => broker.id, (card, broker, find) => {
    const [status, tone] = statusOf(broker);
    const rates = brokerRates.get(broker.id);
    card.dataset.tone = tone;
    drawChip(find(".chip"), broker.id, tone !== "bad");
    write(find("h2"), `Broker ${broker.id}`);
    find(".tag").hidden = broker.id !== feed.controller;
    write(find(".status"), status);
    write(find(".address"), [broker.address || "not registered", broker.rack].filter(Boolean).join(" · "));
    write(find(".leads"), whole(broker.leaders));
    write(find(".in-sync"), `${whole(broker.inSync)} of ${whole(broker.replicas)}`);
    write(find(".produced"), rates ? byteRate(rates.bytesIn) : "–");
  });
}

/** The scale is logarithmic, so that one record shows and ten million fit. */
function drawLane(lane, replica, find, watermark) {
  const gap = replica.end - watermark;
  const known = !Number.isNaN(gap);
  const reach = Math.min(1, Math.log10(1 + Math.abs(gap)) / 7);
  const percent = WATERMARK_PERCENT + reach * (gap < 0 ? 2 - WATERMARK_PERCENT : 100 - WATERMARK_PERCENT);
  colour(lane, replica.id, replica.inSync);
  lane.title = `Broker ${replica.id} ` + (known ? `ends at ${whole(replica.end)}` : "has not reported to a leader that answers");
  write(find(".id"), replica.id);
  write(find(".gap"), !known ? "unknown" : gap < 0 ? `${whole(-gap)} behind` : gap > 0 ? `${whole(gap)} ahead` : "level");
  find(".fill").style.width = `${known ? percent : 0}%`;
}

function drawPartition(row, partition, find) {
  const [condition, tone] = CONDITIONS[partition.condition];
  const now = performance.now();
  if (row.seen && row.seen.leader !== partition.leader) row.electedAt = now;
  row.seen = partition;
  row.marks = [...(row.marks ?? []).slice(-4), {at: now, offset: partition.highWatermark}];
  const pace = 1000 * (partition.highWatermark - row.marks[0].offset) / (now - row.marks[0].at);
  const elected = partition.leader !== undefined && now - row.electedAt < NEW_LEADER_MS;

  row.dataset.tone = tone;
  row.classList.toggle("elected", elected);
  write(find(".name"), partition.name);
  write(find(".condition"), condition);
  drawChip(find(".leader"), partition.leader, partition.leader !== undefined);
  write(find(".epoch"), elected ? "new leader" : `epoch ${partition.epoch}`);
  list(find(".isr"), "member", partition.replicas, replica => replica.id, (chip, replica) => {
    drawChip(chip, replica.id, replica.inSync);
    chip.title = replica.inSync ? "In sync" : "Out of sync";
  });
  list(find(".lanes"), "lane", partition.replicas, replica => replica.id,
    (lane, replica, inLane) => drawLane(lane, replica, inLane, partition.highWatermark));
  write(find(".watermark"), partition.highWatermark === undefined ? "–" : whole(partition.highWatermark));
  write(find(".pace"), partition.lastStable < partition.highWatermark
    ? `LSO ${whole(partition.lastStable)}`
    : pace >= 0.5 ? `+${whole(pace)}/s` : "");
}

function noteFor({rows, matching}, order, ifNone) {
  if (matching > rows.length) return `The first ${rows.length} of ${whole(matching)}, ${order}. Filter to see others.`;
  return matching > 0 ? "" : byId("filter").value.trim() ? "Nothing matches the filter." : ifNone;
}

function drawPartitions(feed) {
  write(byId("partition-count"), `${whole(feed.partitionCount)} in ${count(feed.topicCount, "topic")}`);
  list(byId("partition-rows"), "partition", feed.partitions.rows, partition => partition.name, drawPartition);
  write(byId("partition-note"), noteFor(feed.partitions, "trouble first", "No topics yet. Try: tideline topic create orders"));
}

function drawGroups(feed) {
  const most = Math.max(1000, ...feed.groups.rows.map(group => group.lag));
  list(byId("groups"), "group", feed.groups.rows, group => group.name, (item, group, find) => {
    const topics = group.topicCount === 1 ? group.firstTopic : count(group.topicCount, "topic");
    write(find(".name"), group.name);
    find(".name").title = group.name;
    write(find(".lag"), (group.complete ? "" : "≥ ") + whole(group.lag));
    write(find(".about"), `${topics} · ${count(group.members, "member")}`);
    find(".fill").style.width = `${100 * group.lag / most}%`;
  });
  const omitted = feed.omittedGroups > 0
    ? ` Left out for lack of room: ${count(feed.omittedGroups, "group")}. Try: tideline group list` : "";
  write(byId("group-note"), (noteFor(feed.groups, "by lag", "No coordinator reports a group.") + omitted).trim());
}

function drawMirrors(feed) {
  byId("mirror-card").hidden = feed.mirrors.length === 0;
  list(byId("mirrors"), "mirror", feed.mirrors, mirror => mirror.name, (item, mirror, find) => {
    const promoted = mirror.topicCount > 0 && mirror.copying === 0;
    const atLeast = mirror.complete ? "" : "≥ ";
    const pace = promoted ? "promoted" : `${whole(mirror.copying)} copying · ${atLeast}${whole(mirror.lagMs / 1000)} s behind`;
    item.dataset.tone = mirror.problems.length ? "bad" : "good";
    write(find(".name"), mirror.name);
    write(find(".lag"), promoted ? "–" : atLeast + whole(mirror.lag));
    write(find(".about"), `${count(mirror.topicCount, "topic")} · ${pace}`);
    write(find(".problems"), mirror.problems.slice(0, MAX_PROBLEMS).join("\n"));
  });
}

function noteChanges(feed) {
  const note = (text, tone) => changes.unshift({key: changesSeen++, at: new Date(), text, tone});
  const pairs = feed.brokers.map(broker => [broker, last.brokers.find(other => other.id === broker.id)]);
  for (const [broker, before] of pairs) {
    if (broker.status !== before?.status) note(`Broker ${broker.id} is ${broker.status}`, statusOf(broker)[1]);
  }
  if (feed.controller !== last.controller && feed.controller !== undefined) {
    note(`Broker ${feed.controller} is the controller`, "plain");
  }
  for (const [broker, before] of pairs) {
    const gained = broker.leaders - (before?.leaders ?? 0);
    if (gained > 0) note(`Broker ${broker.id} leads ${count(gained, "more partition")}`, "plain");
  }
  const ailing = some => some.offline + some.belowMinIsr + some.underReplicated > 0;
  if (ailing(last) && !ailing(feed)) note("Every replica is in sync", "good");
  changes = changes.slice(0, MAX_CHANGES);
  list(byId("changes"), "change", changes, change => change.key, (item, change, find) => {
    item.dataset.tone = change.tone;
    write(find("time"), clock(change.at));
    write(find("span"), change.text);
  });
  byId("change-note").hidden = changes.length > 0;
}

function draw(feed) {
  document.body.classList.remove("silent");
  measure(feed);
  if (last) noteChanges(feed);
  last = feed;
  lastHeard = new Date();
  drawHeader(feed);
  drawBrokers(feed);
  drawPartitions(feed);
  drawThroughput();
  drawGroups(feed);
  drawMirrors(feed);
}

function drawSilence(reason) {
  document.body.classList.add("silent");
  drawVerdict("Not answering", "bad");
  warn(last
    ? `Broker ${last.self} has not answered since ${clock(lastHeard)}, and this is what it said then. ${reason}`
    : `This broker does not answer. ${reason}`);
}

async function fetchFeed() {
  const filter = encodeURIComponent(byId("filter").value.trim());
  const response = await fetch(`status/feed?${filter}`, {signal: AbortSignal.timeout(PATIENCE_MS)});
  if (!response.ok) throw new Error("The broker refused", {cause: await response.text()});
  return response.json();
}

let wake = () => {};
byId("filter").addEventListener("input", () => wake());
for (;;) {
  const pause = new Promise(resolve => {
    wake = resolve;
    setTimeout(resolve, POLL_MS);
  });
  await fetchFeed().then(draw, error => drawSilence(error.cause ?? "Still trying."));
  await pause;
}
