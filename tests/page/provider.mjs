// A real OpenID Connect provider on loopback: npm's oidc-provider. tests/provider.py starts it and describes it.
// Arguments: the port, and a JSON file of {users, callbacks, secret, refresh, thin}. The users are read at every use.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const [port, file] = process.argv.slice(2);
const told = () => JSON.parse(readFileSync(file, "utf8"));
const { callbacks, secret, refresh, thin } = told();
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

// Another site than 127.0.0.1, so the browser applies SameSite as it would to a provider elsewhere.
const provider = new Provider(`http://localhost:${port}`, {
  clients: [
    {
      client_id: "openbook",
      ...(secret ? { client_secret: secret } : { token_endpoint_auth_method: "none" }),
      redirect_uris: callbacks,
      grant_types: ["authorization_code", "refresh_token"],
    },
  ],
  jwks: { keys: [{ ...key, kid: randomUUID() }] },
  cookies: { keys: [randomUUID()] },
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  conformIdTokenClaims: thin,
  pkce: { required: () => true },
  issueRefreshToken: () => refresh,
  rotateRefreshToken: true, // A second use of one revokes them all.
  features: { devInteractions: { enabled: false } }, // Its own form loads fonts from elsewhere.
  ttl: Object.fromEntries(["AccessToken", "Grant", "IdToken", "Interaction", "RefreshToken", "Session"].map((one) => [one, 86400])),
  renderError: (context, out) => (context.body = out),
  findAccount(_, sub) {
    const groups = told().users[sub];
    return groups && { accountId: sub, claims: () => ({ sub, groups, email: `${sub}@example.com`, email_verified: true }) };
  },
});

const FORM = `<!doctype html><title>Provider</title><link rel="icon" href="data:,"><form method="post">
<label>User <input name="user" autofocus></label> <button>Continue</button> <button name="cancel">Cancel</button></form>`;

async function interact(request, response) {
  const { prompt, params, session } = await provider.interactionDetails(request, response);
  const finish = (result) => provider.interactionFinished(request, response, result);
  if (prompt.name === "consent") {
    const grant = new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    return finish({ consent: { grantId: await grant.save() } });
  }
  if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(FORM);
  const form = new URLSearchParams(await text(request));
  const known = !form.has("cancel") && told().users[form.get("user")];
  return finish(known ? { login: { accountId: form.get("user") } } : { error: "access_denied" });
}

const others = provider.callback();
createServer((request, response) => {
  if (!request.url.startsWith("/interaction/")) return others(request, response);
  interact(request, response).catch((error) => response.writeHead(400).end(String(error)));
}).listen(Number(port), "127.0.0.1", () => console.log("listening"));
process.stdin.on("end", () => process.exit()).resume(); // It never outlives whoever started it.
