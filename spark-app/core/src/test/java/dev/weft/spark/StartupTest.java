package dev.weft.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testing.SharedSpark;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapreduce.Job;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("quick")
class StartupTest {
  @Test
  void hadoopsDefaultsKeepTheirValuesAndLoseTheirOrigins() throws IOException {
    FileSystem.getLocal(SharedSpark.SESSION.sessionState().newHadoopConf());
    Configuration hadoop =
        Job.getInstance(SharedSpark.SESSION.sessionState().newHadoopConf()).getConfiguration();

    assertThat(hadoop.get("file.replication")).isEqualTo("1");
    assertThat(hadoop.getPropertySources("file.replication")).isNull();
  }
}
