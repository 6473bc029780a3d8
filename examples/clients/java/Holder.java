import com.google.gson.JsonObject;
import java.util.List;

/** Waits for a board, tests it and gives it back. Its token needs pools/boards:join. */
final class Holder {
  /** Your work goes here. A step must take less than the pool's alive_timeout. */
  static void runStep(String step, String board) throws InterruptedException {
    System.out.println(step + " " + board);
    Thread.sleep(200);
  }

  public static void main(String[] arguments) throws InterruptedException {
    JsonObject ticket = Anteroom.call("POST", "/v1/pools/boards/tickets", null);
    String path = "/v1/tickets/" + ticket.get("id").getAsString();
    try {
      while (!ticket.get("state").getAsString().equals("holding")) {
        System.out.println(ticket.get("ahead") + " ahead");
        ticket = heartbeat(path, "?wait=25s&after=" + ticket.get("version").getAsString());
      }
      for (String step : List.of("erase", "flash", "test")) {
        // No step begins unless the server has just said that the board is still ours.
        JsonObject board = heartbeat(path, "").getAsJsonArray("resources").get(0).getAsJsonObject();
        runStep(step, board.get("name").getAsString());
      }
    } finally {
      Anteroom.call("DELETE", path, null);
    }
  }

  static JsonObject heartbeat(String path, String query) throws InterruptedException {
    JsonObject ticket = Anteroom.call("POST", path + "/heartbeat" + query, null);
    if (ticket.get("state").getAsString().equals("ended")) {
      String reason = ticket.get("reason").getAsString();
      throw new IllegalStateException("the ticket has ended: " + reason);
    }
    return ticket;
  }
}
