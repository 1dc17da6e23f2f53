package dev.weft.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckoutTest {
  @TempDir Path folder;

  /** Its owner's first command builds it. */
  @Test
  void aFreshCheckoutRunsTheDemo() throws Exception {
    Installation weft =
        Installation.of(
            folder,
            "tar -C \"$PROJECT\" --exclude target --exclude .git --exclude weft-demo -c . | tar -x"
                + " && bin/weft --version");
    assertThat(weft.shell("weft demo")).contains("Norvik Industrial Supply", "16 tables merged");
  }
}
