// Retries too, but gives each write one idempotency key, and asks again for an unfinished reply.
import OpenAI from "openai";
import { retrying, serve, streamReply } from "./loop.mjs";

const openai = new OpenAI({ timeout: 20_000 });

await serve({
  think: (request) =>
    retrying(async () => {
      const { message, finished } = await streamReply(openai, request);
      if (!finished) throw new Error("the model's reply was cut short");
      return message;
    }),

  act(shop, { name, inputSchema, annotations }, args) {
    const call = () => shop.callTool({ name, arguments: args });
    if (inputSchema?.properties?.idempotency_key) {
      // The key names the deed, so it is the same when the model asks again, even in a later turn.
      args.idempotency_key = `${name}:${args.order_id}`;
      return retrying(call);
    }
    return annotations?.readOnlyHint ? retrying(call) : call();
  },
});
