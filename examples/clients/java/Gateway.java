import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Map;

/** Carries out one home's commands. Its token's mailboxes/NAME:read decides the home. */
final class Gateway {
  /** Your device goes here. A command may come twice. */
  static String carryOut(JsonElement command) {
    return "The light is " + command.getAsJsonObject().get("light").getAsString();
  }

  public static void main(String[] arguments) throws InterruptedException {
    String cursor = "";
    while (true) {
      // One at a time, so that no command expires while it waits here for its turn.
      JsonObject delivery =
          Anteroom.call("GET", "/v1/mailboxes/me/messages?max=1&wait=25s&ack=" + cursor, null);
      for (JsonElement message : delivery.getAsJsonArray("messages")) {
        answer(message.getAsJsonObject());
      }
      cursor = delivery.get("cursor").getAsString();
    }
  }

  static void answer(JsonObject message) throws InterruptedException {
    Map<String, String> outcome;
    try {
      outcome = Map.of("reply", carryOut(message.get("payload")));
    } catch (RuntimeException error) {
      outcome = Map.of("error", error.toString());
    }
    try {
      Anteroom.call("POST", "/v1/messages/" + message.get("id").getAsString() + "/ack", outcome);
    } catch (Anteroom.Refused refusal) {
      if (refusal.status != 404) { // The message was deleted meanwhile.
        throw refusal;
      }
    }
  }
}
