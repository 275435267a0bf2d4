package io.tideline.log.inspect;

import io.tideline.log.format.Corruption;

/** Something wrong with a file, and what a broker would do about it. */
public record LogFinding(Corruption corruption, Kind kind) {
    public enum Kind {
        DATA("A broker sets this segment and the later ones aside, and fetches them again from another replica."),
        TORN_TAIL("This was never flushed. A broker cuts the log here when it starts."),
        DERIVED("No record is affected. A broker rebuilds this file or does without it.");

        private final String remedy;

        Kind(String remedy) {
            this.remedy = remedy;
        }

        public String remedy() {
            return remedy;
        }
    }
}
