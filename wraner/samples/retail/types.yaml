product: An item that the shop sells, with its brand or model but not its colour.
order number:
  definition: The identifier of an order, such as A-10442.
  patterns: ['(?i)(?P<upper>[A-Z]-\d{5})']
quantity: How many items were ordered, received or returned.
colour:
  definition: The colour of an item.
  synonyms:
    grey: [gray]
    navy: [navy blue, dark blue]
    multicolour: [multicolor, multicoloured, multicolored]
amount: A sum of money, with its currency.
date: A day or date, such as Monday or 3 March.
person: The name of a customer or an agent.
city: A city or town.
