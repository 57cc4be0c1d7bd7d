// A support agent: a question on standard input, the shop's tools over MCP, an answer out.
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const MOST_STEPS = 8;
const INSTRUCTIONS = "You work for an online shop. Use the tools, then answer in one sentence.";

/** Stream one reply. `finished` says whether the model got to its end. */
export async function streamReply(openai, request) {
  const message = { role: "assistant", content: "" };
  let finished = false;
  for await (const chunk of await openai.chat.completions.create({ ...request, stream: true })) {
    const { delta, finish_reason } = chunk.choices[0] ?? {};
    finished ||= Boolean(finish_reason);
    message.content += delta?.content ?? "";
    for (const { index, id, function: part } of delta?.tool_calls ?? []) {
      const calls = (message.tool_calls ??= []);
      calls[index] ??= { id, type: "function", function: { name: part.name, arguments: "" } };
      calls[index].function.arguments += part.arguments ?? "";
    }
  }
  return { message, finished };
}

/** Try `attempt` up to three times. */
export async function retrying(attempt) {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries === 3) throw error;
    }
  }
}

/** `think(request)` gives the model's next message, and `act(shop, tool, args)` calls a tool. */
export async function serve({ think, act }) {
  const shop = new Client({ name: "shop-agent", version: "1.0.0" });
  await shop.connect(new StreamableHTTPClientTransport(new URL(process.env.SHOP_MCP_URL)));
  const { tools } = await shop.listTools();
  const request = {
    model: process.env.OPENAI_MODEL ?? "gpt-6-luna",
    tools: tools.map(({ name, description, inputSchema }) => ({
      type: "function",
      function: { name, description, parameters: inputSchema },
    })),
    messages: [
      { role: "system", content: INSTRUCTIONS },
      { role: "user", content: (await text(process.stdin)).trim() },
    ],
  };

  async function resultOf({ name, arguments: json }) {
    try {
      const tool = tools.find((offered) => offered.name === name) ?? { name };
      const { content, isError } = await act(shop, tool, JSON.parse(json));
      return (isError ? "Error: " : "") + content.map((block) => block.text).join("\n");
    } catch (error) {
      return `Error: ${error.message}`;
    }
  }

  let answer = "I could not finish this. Please contact our support team.";
  for (let step = 0; step < MOST_STEPS; step++) {
    const message = await think(request);
    if (!message.tool_calls) {
      answer = message.content;
      break;
    }
    request.messages.push(message);
    for (const call of message.tool_calls) {
      const content = await resultOf(call.function);
      request.messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  console.log(answer);
  await shop.close();
}
