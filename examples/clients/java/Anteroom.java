import com.google.gson.Gson;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

/** One call to the server in ANTEROOM_URL, with the token in ANTEROOM_TOKEN. */
final class Anteroom {
  private static final String URL =
      System.getenv().getOrDefault("ANTEROOM_URL", "http://127.0.0.1:7117").replaceAll("/+$", "");
  private static final String TOKEN =
      Objects.requireNonNull(System.getenv("ANTEROOM_TOKEN"), "set ANTEROOM_TOKEN");
  private static final Set<Integer> TEMPORARY = Set.of(429, 502, 503, 504);
  // Longer than any `wait` that is asked for.
  private static final Duration TIMEOUT = Duration.ofSeconds(35);
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final Gson GSON = new Gson();

  /** The server said no, and would say so again. */
  static final class Refused extends RuntimeException {
    private static final long serialVersionUID = 1;
    final int status;

    Refused(int status, String problem) {
      super(problem);
      this.status = status;
    }
  }

  /** Tries until there is an answer. Every try has the same key, so nothing is created twice. */
  static JsonObject call(String method, String path, Object body) throws InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(URL + path))
            .method(method, BodyPublishers.ofString(body == null ? "" : GSON.toJson(body)))
            .header("Authorization", "Bearer " + TOKEN)
            .header("Idempotency-Key", UUID.randomUUID().toString())
            .timeout(TIMEOUT)
            .build();
    while (true) {
      try {
        HttpResponse<String> answer = HTTP.send(request, BodyHandlers.ofString());
        if (answer.statusCode() < 300) {
          return GSON.fromJson(answer.body(), JsonObject.class);
        }
        if (!TEMPORARY.contains(answer.statusCode())) {
          throw new Refused(answer.statusCode(), answer.body());
        }
        System.err.println("trying again after " + answer.body());
      } catch (IOException error) {
        System.err.println("trying again after " + error);
      }
      // At random, so that a fleet does not return all at once.
      Thread.sleep(ThreadLocalRandom.current().nextLong(500, 2000));
    }
  }
}
