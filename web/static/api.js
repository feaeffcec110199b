// Questions to the server. A refusal becomes an error with the server's words.

export async function ask(path, question) {
  const post = question && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(question),
  };
  const response = await fetch(`/api/${path}`, post).catch(() => {
    throw new Error("The server does not answer. Is `pocketzero play` still running?");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error ?? response.statusText);
  return answer;
}
