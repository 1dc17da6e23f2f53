package dev.weft.files;

import com.fasterxml.jackson.core.JsonProcessingException;

/** Jackson's errors, for those who wrote the JSON. */
public final class JsonMessages {
  private JsonMessages() {}

  /** Leaves out its advice, which is mostly to change settings that no user can reach. */
  public static String brief(JsonProcessingException error) {
    return error.getOriginalMessage().replaceAll(" \\(code [^)]*\\)", "").split(": ", 2)[0];
  }
}
