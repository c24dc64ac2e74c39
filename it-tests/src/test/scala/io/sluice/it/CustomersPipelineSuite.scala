package io.sluice.it

import org.scalatest.funsuite.AnyFunSuite

/** examples/customers through bin/sluice. */
class CustomersPipelineSuite extends AnyFunSuite {
  test("the late events are fitted into the history, and bring no deleted customer back") {
    val root = Checkout.newFolder()
    def rows(table: String, columns: String*) =
      PlainDelta.rows(root.resolve("tables").resolve(table), columns: _*).map(_.mkString(" ").trim).sorted

    val run = Launch.of(Seq("run", "examples/customers", "--root", root, "--var", "batch=*"), from = Checkout.home)

    assert(run.exitCode == 0, run.err)
    assert(rows("customer_history", "id", "valid_from", "city", "valid_to") == Seq(
      "1 2024-01-05 Leeds 2024-02-10",
      "1 2024-02-10 York 2024-03-01",
      "1 2024-03-01 Leeds",
      "2 2024-01-09 Porto 2024-04-02",
      "2 2024-04-02 Braga",
      "3 2024-01-12 Lyon 2024-02-20",
      "3 2024-02-20 Nice 2024-03-15"))
    assert(rows("customers", "id", "name", "city") == Seq("1 Ada Leeds", "2 Bruno Braga"))
  }
}
