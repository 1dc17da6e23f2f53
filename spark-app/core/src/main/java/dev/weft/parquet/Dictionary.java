package dev.weft.parquet;

/** Numbers a column's distinct values in the order in which they come. */
final class Dictionary<V extends Values<V>> {
  private static final long SPREAD = 0x9E3779B97F4A7C15L;
  // Values that meet in a slot cost more than the room does.
  private static final int FEWEST_SLOTS_PER_ENTRY = 3;

  private V entries;
  // A slot holds its entry's number plus one.
  private int[] slots = new int[1024];

  Dictionary(V entries) {
    this.entries = entries;
  }

  /** Lets every bit of a word decide the lowest ones. */
  static long mix(long word) {
    return (word * SPREAD) ^ Math.multiplyHigh(word, SPREAD);
  }

  V entries() {
    return entries;
  }

  /** Adds the value if it is new. */
  int idOf(V values, int index) {
    int mask = slots.length - 1;
    int slot = values.hash(index) & mask;
    for (; slots[slot] != 0; slot = (slot + 1) & mask) {
      if (entries.isSame(slots[slot] - 1, values, index)) {
        return slots[slot] - 1;
      }
    }
    entries.addFrom(values, index);
    slots[slot] = entries.size();
    if (FEWEST_SLOTS_PER_ENTRY * entries.size() > slots.length) {
      grow();
    }
    return entries.size() - 1;
  }

  private void grow() {
    slots = new int[4 * slots.length];
    int mask = slots.length - 1;
    for (int id = 0; id < entries.size(); id++) {
      int slot = entries.hash(id) & mask;
      while (slots[slot] != 0) {
        slot = (slot + 1) & mask;
      }
      slots[slot] = id + 1;
    }
  }

  /** Frees all but the first entries. No value can be looked up afterwards. */
  void closeAt(int count) {
    V kept = entries.newList();
    for (int id = 0; id < count; id++) {
      kept.addFrom(entries, id);
    }
    entries = kept;
    slots = new int[0];
  }

  long heldBytes() {
    return entries.bytes() + (long) Integer.BYTES * slots.length;
  }
}
