// Recurrence in plain words: which topics come back when the model is fitted again.

// The halves of a split have none.
const hasRecurrence = () => topics.some((topic) => topic.recurrence != null);
const isWeak = (topic) => topic.recurrence != null && topic.recurrence < constants.recurs;
const measured = (value) => value?.toFixed(2) ?? "not measured";

const weakBadge = (subject) => isWeak(subject) && el("span.badge.alert.weak",
  { title: `It may not come back when the model is fitted again (recurrence ${subject.recurrence.toFixed(2)}).` }, "weak");

function recurrenceSummary() {
  const weakTopics = topics.filter(isWeak), known = topics.filter((topic) => topic.recurrence != null), n = known.length - weakTopics.length;
  return `${count(n)} of ${countOf(known.length, known.length < topics.length ? "measured topic" : "topic")} ${n === 1 ? "comes" : "come"} back when the model is fitted again`
    + (weakTopics.length ? `; ${count(weakTopics.length)} may not, and ${weakTopics.length === 1 ? "is" : "are"} marked weak. ` : ". ");
}

const whatIsRecurrence = () => el("a", { href: link("quality") }, "About recurrence.");

function recurrenceNote(topic) {
  if (topic.recurrence == null) return null;
  const figure = `recurrence ${topic.recurrence.toFixed(2)}${topic.parts.length > 1 ? ", the mean of its parts" : ""}`;
  return isWeak(topic)
    ? el("p.warning", {}, `This topic may not come back when the model is fitted again (${figure}). `,
      "Another fit may split it or mix it with others, so do not rest a finding on it alone. ", whatIsRecurrence())
    : soft(`This topic comes back when the model is fitted again (${figure}). `, whatIsRecurrence());
}

function recurrenceSection() {
  const weakTopics = topics.filter(isWeak);
  if (!hasRecurrence()) {
    return section("Recurrence", ["Recurrence says whether a topic comes back when the model is fitted again. It was not measured for this model. ",
      motifs.length ? "To get it, fit the images again with the default settings." : "Only a fit of images, with the default settings, measures it."]);
  }
  return section("Recurrence", null,
    el("p", {}, el("b", {}, recurrenceSummary())),
    soft("The topics were fitted several more times, on other samples of the images and with the same visual words. ",
      "A topic's recurrence is the mean correlation between its shares of the images and those of its match in each refit. ",
      `At 1 it comes back exactly; below ${constants.recurs} it is weak. A topic that comes back can still be dull or mixed, so look at its random members too.`),
    weakTopics.length > 0 && el(".cards.small", {}, weakTopics.sort((a, b) => a.recurrence - b.recurrence).map(
      (topic) => smallCard(topic, topic.recurrence.toFixed(2)))));
}
