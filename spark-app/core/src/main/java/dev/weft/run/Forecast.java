package dev.weft.run;

import dev.weft.lake.Bookkeeping;
import dev.weft.lake.TableVersion;
import dev.weft.messages.MessageExtractor;
import dev.weft.plan.Periods;
import dev.weft.plan.Plan;
import dev.weft.plan.Refresh;
import dev.weft.plan.RefreshRules;
import dev.weft.plan.ResolvedTable;
import dev.weft.plan.StoredTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Applies a run's rules to tables whose inputs have not been brought up to date yet. */
public final class Forecast {
  private final Plan plan;
  private final OpenSources sources;
  private final RunOptions options;
  private final Map<String, Refresh> earlier = new HashMap<>();

  Forecast(Plan plan, OpenSources sources, RunOptions options) {
    this.plan = plan;
    this.sources = sources;
    this.options = options;
  }

  /**
   * What a run would do to a table; the periods that it missed, and how its joins would go on the
   * rows that are stored now.
   */
  public record Entry(Refresh refresh, List<String> notes) {}

  /** Takes the tables in the plan's order. */
  Entry of(ResolvedTable table) {
    Refresh refresh = refreshOf(table);
    earlier.put(table.definition().name(), refresh);
    List<String> notes = new ArrayList<>(table.periods().map(Periods::notes).orElse(List.of()));
    if (table.recipe() instanceof ResolvedTable.Derive recipe
        && table.inputs().stream().allMatch(this::isStoredAsDefined)) {
      recipe
          .derivation()
          .describeJoins(DerivedUpdate.inputs(table.inputsAmong(plan.stored())), notes::add);
    }
    return new Entry(refresh, notes);
  }

  private Refresh refreshOf(ResolvedTable table) {
    if (table.recipe() instanceof ResolvedTable.Quarantined held) {
      Refresh owner = earlier.get(held.of());
      return owner instanceof Refresh.Rebuild
          ? new Refresh.Rebuild("made with " + held.of())
          : owner instanceof Refresh.Merge
              ? new Refresh.Merge("follows " + held.of())
              : new Refresh.Unchanged("so is " + held.of());
    }
    if (table.recipe() instanceof ResolvedTable.Copy copy && table.definition().isOfMessages()) {
      return sources.use(
          copy,
          source ->
              MessageUpdate.forecast(table, plan.storedVersion(table), (MessageExtractor) source));
    }
    Optional<StoredTable> found = plan.storedTable(table);
    Optional<Refresh> settled = RefreshRules.anyway(table, found, options.full());
    if (settled.isPresent()) {
      return settled.get();
    }
    StoredTable stored = found.orElseThrow();
    Refresh own =
        table.recipe() instanceof ResolvedTable.Copy copy
            ? sources.use(
                copy, source -> Refresh.of(BronzeUpdate.changes(source, copy.request(), stored)))
            : derived(table, stored.kept());
    return own instanceof Refresh.Unchanged
        ? checksToRepeat(stored).<Refresh>map(Refresh.Merge::new).orElse(own)
        : own;
  }

  private Optional<String> checksToRepeat(StoredTable stored) {
    return stored.table().screen().references().stream()
        .filter(
            name -> earlier.containsKey(name) && !(earlier.get(name) instanceof Refresh.Unchanged))
        .findFirst()
        .map(name -> "a check follows what changes in " + name)
        .or(
            () ->
                RefreshRules.checksToRepeat(stored, stored.table().referencesAmong(plan.stored())));
  }

  private boolean isStoredAsDefined(String name) {
    TableVersion stored = plan.stored().get(name);
    ResolvedTable table = plan.resolved().get(name);
    return stored != null && (table == null || RefreshRules.outdated(table, stored).isEmpty());
  }

  private Refresh derived(ResolvedTable table, Bookkeeping kept) {
    ResolvedTable.Derive recipe = (ResolvedTable.Derive) table.recipe();
    Optional<String> missing =
        table.inputs().stream().filter(name -> !plan.stored().containsKey(name)).findFirst();
    if (missing.isPresent()) {
      return new Refresh.Rebuild(missing.get() + " is made anew");
    }
    Map<String, TableVersion> inputs = table.inputsAmong(plan.stored());
    Refresh sofar = RefreshRules.afterChanges(recipe, inputs, RefreshRules.feeds(kept, inputs));
    Map<String, Long> changing = new LinkedHashMap<>();
    Set<String> rewritten = new LinkedHashSet<>();
    inputs.forEach(
        (name, version) -> {
          if (earlier.get(name) instanceof Refresh.Rebuild) {
            changing.put(name, 2 * version.rowCount());
            rewritten.add(name);
          } else if (earlier.get(name) instanceof Refresh.Merge) {
            changing.put(name, 0L);
          }
        });
    if (sofar instanceof Refresh.Rebuild || changing.isEmpty()) {
      return sofar;
    }
    Refresh then = RefreshRules.afterChanges(recipe, inputs, changing, rewritten);
    return then instanceof Refresh.Merge
        ? new Refresh.Merge("follows what changes in " + String.join(", ", changing.keySet()))
        : then;
  }
}
