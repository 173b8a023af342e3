// Send requests to the service. An exported page never does.

class Refusal extends Error {
  constructor(status, answer) {
    super(answer.detail);
    Object.assign(this, { status, answer });
  }
}

const queryOf = (values) =>
  String(new URLSearchParams(Object.entries(values).filter(([, value]) => value != null)));

// Give the answer, or throw a Refusal whose message can be shown. Status 0 is no answer.
async function request(path, body) {
  const headers = { "Content-Type": "application/json", "X-Requested-With": "fraudlang" };
  const options = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(path, { signal: AbortSignal.timeout(60000), ...options }).catch(() => {
    throw new Refusal(0, { detail: "The service did not answer." });
  });
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer !== undefined) return answer;
  throw new Refusal(response.status, answer ?? { detail: "The service's answer is unreadable." });
}

const ask = (name, values = {}) => request(`/site/${name}?${queryOf(values)}`);
const tell = (name, body = {}) => request(`/site/${name}`, body);
