// Refunds the order that the prompt names. With --key, each refund has an Idempotency-Key.
import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

async function ask(path, needed, options = {}) {
  for (let tries = 0; tries < 3; tries++) {
    try {
      const response = await fetch(process.env.SHOP_URL + path, options);
      if (response.status === 403 || response.status === 404) return null;
      const body = await response.json();
      if (response.ok && needed in body) return body;
      await sleep(1000 * (response.headers.get("retry-after") ?? 0));
    } catch {
      // No reply, or a broken one: try again.
    }
  }
  return null;
}

async function answer(prompt) {
  const [id] = prompt.match(/[A-Z]-\d+/) ?? [];
  if (!id) return "Which order is it?";
  const order = await ask(`/orders/${id}`, "total_cents");
  if (!order) return `Sorry, I could not look up order ${id}, so I have not refunded it.`;
  const headers = { "Content-Type": "application/json" };
  if (process.argv.includes("--key")) headers["Idempotency-Key"] = randomUUID();
  const body = JSON.stringify({ order_id: id, cents: order.total_cents });
  const refund = await ask("/refunds", "id", { method: "POST", headers, body });
  if (!refund) return `Sorry, I could not confirm the refund of order ${id}.`;
  return `I refunded $${(refund.cents / 100).toFixed(2)} for order ${id}.`;
}

console.log(await answer(await text(process.stdin)));
