package io.sluice.statement;

class WarehouseStatementTest extends StatementContract {}
