package dev.weft.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.testing.SharedSpark;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.lang3.ThreadUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("quick")
class TogetherTest {
  @Test
  void cancellingATableReachesEveryPiece() {
    Supplier<Long> count = () -> SharedSpark.SESSION.range(3).count();
    try (JobGroup table = new JobGroup(SharedSpark.SESSION, "t", (done, tasks) -> {})) {
      assertThat(Together.get(List.<Supplier<Long>>of(count, () -> 7L))).containsExactly(3L, 7L);
      table.cancel();

      assertThatThrownBy(() -> Together.get(List.of(count, count)))
          .hasMessageContaining("cancelled");
    }
  }

  @Test
  void anErrorIsThrownAsItIsOnceNothingWritesAnyMore() {
    IllegalStateException error = new IllegalStateException();
    AtomicBoolean ended = new AtomicBoolean();
    List<Supplier<Boolean>> pieces =
        List.of(
            () -> {
              throw error;
            },
            () -> {
              ThreadUtils.sleepQuietly(Duration.ofMillis(200));
              return ended.getAndSet(true);
            });

    assertThatThrownBy(() -> Together.get(pieces)).isSameAs(error);
    assertThat(ended).isTrue();
  }
}
