// Retries any tool call that fails, and takes whatever the model streams for a whole reply.
import OpenAI from "openai";
import { retrying, serve, streamReply } from "./loop.mjs";

const openai = new OpenAI();

await serve({
  think: async (request) => (await streamReply(openai, request)).message,
  act: (shop, { name }, args) => retrying(() => shop.callTool({ name, arguments: args })),
});
