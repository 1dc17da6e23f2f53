package dev.weft.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;

/** Compiles one class into a jar in a folder's {@code plugins/}. */
public final class PluginJar {
  private PluginJar() {}

  public static void build(Path folder, String name, String source, Class<?>... kinds)
      throws IOException {
    Path classes = folder.resolve(name + "-classes");
    Path services = Files.createDirectories(classes.resolve("META-INF/services"));
    for (Class<?> kind : kinds) {
      Files.writeString(services.resolve(kind.getName()), name);
    }
    Path java = Files.writeString(folder.resolve(name + ".java"), source);
    Path jar = Files.createDirectories(folder.resolve("plugins")).resolve(name + ".jar");
    tool(
        "javac",
        "-proc:none",
        "-cp",
        System.getProperty("java.class.path"),
        "-d",
        classes.toString(),
        java.toString());
    tool("jar", "cf", jar.toString(), "-C", classes.toString(), ".");
  }

  private static void tool(String name, String... arguments) {
    assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, arguments))
        .isZero();
  }
}
