"""Reading and writing what crosses the product's border: events, setups, XML, PDF and mail."""
