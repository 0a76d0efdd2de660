// Trades the token for the server's cookie. The token itself is kept nowhere.
import { Refusal, signIn, signOut } from "./api.js";
import { byId, setText } from "./dom.js";

const form = byId("sign-in");
const field = byId("token");
const problem = byId("sign-in-problem");
const signOutButton = byId("sign-out");

/** The server took the token, but has not yet shown that it got the cookie back. */
let awaitingCookie = false;

/** Shows the form, and resolves once the server has taken a token. */
export function askForToken() {
  setText(problem, awaitingCookie ? "The token is right, but the browser kept no cookie. Allow cookies for this site." : "");
  form.hidden = false;
  signOutButton.hidden = true;
  field.focus();
  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      try {
        await signIn(field.value.trim());
        form.reset();
        form.hidden = awaitingCookie = true;
        resolve();
      } catch (error) {
        setText(problem, explain(error));
        field.select();
      }
    };
  });
}

function explain(error) {
  if (error.status === 401) return "That is not this server's token.";
  return error instanceof Refusal ? error.message : "The server cannot be reached. Try again.";
}

export function showSignedIn(status) {
  awaitingCookie = false;
  signOutButton.hidden = !status.has_token;
}

signOutButton.onclick = async () => {
  try {
    await signOut();
    // That leaves nothing of the session in the page.
    location.reload();
  } catch (error) {
    alert(`You are still signed in. ${explain(error)}`);
  }
};
