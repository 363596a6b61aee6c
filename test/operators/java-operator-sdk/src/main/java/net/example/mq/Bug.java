package net.example.mq;

/** Mistakes that real operators have made. The flag --create-or-replace is CREATE_OR_REPLACE. */
enum Bug {
  /** Add the finalizer in memory, and write only the status. */
  FINALIZER_TO_STATUS,
  /** Remove the finalizer with createOrReplace, which first tries to create the object. */
  CREATE_OR_REPLACE,
  /** Remove the finalizer by replacing the object with one that has no finalizers at all. */
  REPLACE_WITHOUT_FINALIZERS;

  static Bug ofFlag(String flag) {
    return valueOf(flag.substring(2).replace('-', '_').toUpperCase());
  }
}
