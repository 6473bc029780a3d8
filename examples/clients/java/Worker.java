import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Map;

/** Works on the queue greetings. Its token needs queues/greetings:work. */
final class Worker {
  /** Your work goes here. It must be safe to repeat. */
  static String greet(JsonElement payload) {
    return "Hello, " + payload.getAsJsonObject().get("name").getAsString();
  }

  public static void main(String[] arguments) throws InterruptedException {
    while (true) {
      // Without a `lease` the job is ours until its timeout, and needs no heartbeats.
      JsonObject claimed = Anteroom.call("POST", "/v1/queues/greetings/claim?wait=25s", null);
      for (JsonElement job : claimed.getAsJsonArray("jobs")) {
        attempt(job.getAsJsonObject());
      }
    }
  }

  static void attempt(JsonObject job) throws InterruptedException {
    String ending = "complete";
    Map<String, String> report;
    try {
      report = Map.of("result", greet(job.get("payload")));
    } catch (RuntimeException error) {
      ending = "fail";
      report = Map.of("error", error.toString());
    }
    try {
      Anteroom.call("POST", "/v1/leases/" + job.get("lease").getAsString() + "/" + ending, report);
    } catch (Anteroom.Refused refusal) {
      if (refusal.status != 409) { // The job was cancelled or timed out meanwhile.
        throw refusal;
      }
    }
  }
}
