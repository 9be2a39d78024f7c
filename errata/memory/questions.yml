# The memory benchmark's scenarios. A language model wrote them for Errata; every person is made up.

- user: nadia
  asked_at: 2026-03-13T18:00:00Z
  messages:
    - {user: nadia, time: 2026-03-02T09:10:00Z, text: "I picked up my prescription at Fennel Pharmacy today."}
    - {user: nadia, time: 2026-03-04T20:00:00Z, text: "I had my eyes tested yesterday."}
    - {user: nadia, time: 2026-03-05T08:30:00Z, text: "Last Monday I returned the library books."}
    - {user: nadia, time: 2026-03-09T12:00:00Z, text: "I picked up my prescription at Quayside Chemist today."}
    - {user: nadia, time: 2026-03-10T19:00:00Z, text: "My piano exam is in two weeks."}
    - {user: nadia, time: 2026-03-11T07:45:00Z, text: "I dropped the car at the garage yesterday."}
    - {user: nadia, time: 2026-03-11T21:00:00Z, text: "I repainted the shed a while ago."}
    - {user: nadia, time: 2026-03-12T10:00:00Z, text: "Tomorrow I collect the new glasses."}
  questions:
    - ask: When did I drop the car at the garage?
      category: dates
      difficulty: easy
      right: [2026-03-10]
      wrong: [2026-03-11, 2026-03-12]
    - ask: When did I have my eyes tested?
      category: dates
      difficulty: easy
      right: [2026-03-03]
      wrong: [2026-03-04, 2026-03-12]
    - ask: When did I return the library books?
      category: dates
      difficulty: medium
      right: [2026-03-02]
      wrong: [2026-03-05, 2026-03-09]
    - ask: When is my piano exam?
      category: dates
      difficulty: medium
      right: [2026-03-24]
      wrong: [2026-03-10, 2026-03-27]
    - ask: Where did I pick up my prescription on 2 March?
      category: dates
      difficulty: hard
      right: [Fennel]
      wrong: [Quayside]
    - ask: Where did I pick up my prescription last Monday?
      category: dates
      difficulty: hard
      right: [Quayside]
      wrong: [Fennel]
    - ask: When did I repaint the shed?
      category: dates
      difficulty: hard
      right: [don't know|do not know|unknown|no date|a while ago|not sure]
      wrong: [2026-03-11, 2026-03-10]
    - ask: When do I collect the new glasses?
      category: dates
      difficulty: easy
      right: [2026-03-13]
      wrong: [2026-03-12, 2026-03-14]

- user: oskar
  asked_at: 2026-04-10T18:00:00Z
  messages:
    - {user: oskar, time: 2026-04-01T09:00:00Z, text: "I live at 27 Larch Street, Flat 4, Dunmore."}
    - {user: priya, time: 2026-04-01T09:30:00Z, text: "I live at 8 Weir Road, Calder."}
    - {user: oskar, time: 2026-04-02T13:00:00Z, text: "I repaired the boiler."}
    - {user: oskar, time: 2026-04-03T18:00:00Z, text: "Priya and I are in a quiz team. We won the regional final."}
    - {user: oskar, time: 2026-04-04T10:00:00Z, text: "My dentist is Helen Okafor."}
    - {user: priya, time: 2026-04-05T10:00:00Z, text: "My dentist is Tomas Brandt."}
    - {user: oskar, time: 2026-04-06T11:00:00Z, text: "I work at Redwing Logistics."}
    - {user: oskar, time: 2026-04-07T15:00:00Z, text: "I lent the ladder to Marek Sobol."}
    - {user: oskar, time: 2026-04-08T15:00:00Z, text: "I lent the tent to Marek Duda."}
    - {user: oskar, time: 2026-04-09T08:00:00Z, text: "My sister lives in Tartu."}
    - {user: priya, time: 2026-04-09T12:00:00Z, text: "I repaired the fence."}
    - {user: oskar, time: 2026-04-09T16:00:00Z, text: "My cousin Edda rang from Bergen. She has adopted a greyhound."}
  questions:
    - ask: What is the full address where I live?
      category: entities
      difficulty: easy
      right: [27 Larch Street, Flat 4, Dunmore]
      wrong: [Weir Road, Tartu]
    - ask: Who repaired the boiler?
      category: entities
      difficulty: easy
      right: [oskar]
      wrong: [priya]
    - ask: Who won the regional final?
      category: entities
      difficulty: medium
      right: [oskar, priya]
      wrong: [Marek, Helen]
    - ask: Who is my dentist?
      category: entities
      difficulty: easy
      right: [Helen Okafor]
      wrong: [Brandt]
    - ask: Who did I lend the ladder to?
      category: entities
      difficulty: medium
      right: [Marek Sobol]
      wrong: [Duda]
    - ask: Where does my sister live?
      category: entities
      difficulty: medium
      right: [Tartu]
      wrong: [Dunmore, Calder]
    - ask: Where do I work?
      category: entities
      difficulty: easy
      right: [Redwing Logistics]
      wrong: [Dunmore, Calder]
    - ask: Who adopted a greyhound?
      category: entities
      difficulty: hard
      right: [Edda]
      wrong: [oskar, priya]

- user: lucia
  asked_at: 2026-05-15T18:00:00Z
  messages:
    - {user: lucia, time: 2026-05-04T09:00:00Z, text: "I cancelled the Seville trip."}
    - {user: lucia, time: 2026-05-04T09:02:00Z, text: "That was because my passport had expired."}
    - {user: lucia, time: 2026-05-05T12:00:00Z, text: "I skipped choir because I had a sore throat."}
    - {user: lucia, time: 2026-05-06T10:00:00Z, text: "The kitchen refit has stalled."}
    - {user: lucia, time: 2026-05-06T10:03:00Z, text: "We are waiting for the worktop to arrive."}
    - {user: lucia, time: 2026-05-07T17:00:00Z, text: "I am saving up for a cello."}
    - {user: lucia, time: 2026-05-07T17:01:00Z, text: "The plan is to put aside 200 euros a month."}
    - {user: lucia, time: 2026-05-08T08:00:00Z, text: "The invoice export is failing."}
    - {user: lucia, time: 2026-05-08T08:04:00Z, text: "The reason is a full disk on the server."}
    - {user: lucia, time: 2026-05-11T14:00:00Z, text: "I sold my motorbike."}
    - {user: lucia, time: 2026-05-11T14:01:00Z, text: "I needed the money for the roof."}
    - {user: lucia, time: 2026-05-12T09:00:00Z, text: "My visa application is stuck."}
    - {user: lucia, time: 2026-05-13T16:00:00Z, text: "The consulate still wants a bank statement before it approves the visa."}
    - {user: lucia, time: 2026-05-14T19:00:00Z, text: "I have signed up for the half marathon."}
    - {user: lucia, time: 2026-05-14T19:02:00Z, text: "I will train three mornings a week."}
  questions:
    - ask: Why did I cancel the Seville trip?
      category: context
      difficulty: easy
      right: [passport]
      wrong: [throat, roof]
    - ask: Why did I skip choir?
      category: context
      difficulty: easy
      right: [sore throat]
      wrong: [passport, disk]
    - ask: What is blocking the kitchen refit?
      category: context
      difficulty: medium
      right: [worktop]
      wrong: [bank statement, roof]
    - ask: What is my plan for the cello?
      category: context
      difficulty: medium
      right: [200 euros]
      wrong: [motorbike, train]
    - ask: Why is the invoice export failing?
      category: context
      difficulty: easy
      right: [full disk]
      wrong: [worktop, bank statement]
    - ask: Why did I sell my motorbike?
      category: context
      difficulty: medium
      right: [roof]
      wrong: [cello, passport]
    - ask: What is holding up my visa application?
      category: context
      difficulty: hard
      right: [bank statement]
      wrong: [passport, worktop]
    - ask: How will I prepare for the half marathon?
      category: context
      difficulty: medium
      right: [three mornings|3 mornings]
      wrong: [200 euros, choir]

- user: wen
  asked_at: 2026-06-12T18:00:00Z
  messages:
    - {user: wen, time: 2026-06-01T09:00:00Z, text: "The landlord confirmed that the rent is 940 euros."}
    - {user: wen, time: 2026-06-02T09:00:00Z, text: "Somebody on the stairs said the rent goes to 990 euros."}
    - {user: wen, time: 2026-06-02T12:00:00Z, text: "My bicycle is insured with Harbour Mutual."}
    - {user: wen, time: 2026-06-03T12:00:00Z, text: "Maybe my bicycle is insured with Northgate or some thing like that."}
    - {user: wen, time: 2026-06-04T10:00:00Z, text: "The clinic confirmed my blood type is AB negative."}
    - {user: wen, time: 2026-06-05T10:00:00Z, text: "My mother always said our family has blood type O positive."}
    - {user: wen, time: 2026-06-05T15:00:00Z, text: "The reunion is at Alder Hall."}
    - {user: wen, time: 2026-06-06T15:00:00Z, text: "The reunion might possibly be at Corn Exchange."}
    - {user: wen, time: 2026-06-07T08:00:00Z, text: "I checked the ticket, and the ferry leaves from Pier 6."}
    - {user: wen, time: 2026-06-08T08:00:00Z, text: "Jonas wrote that the ferry departs from Pier 2, but it is not confirmed."}
    - {user: wen, time: 2026-06-08T13:00:00Z, text: "Greta Lind has my spare key."}
    - {user: wen, time: 2026-06-09T13:00:00Z, text: "I think Paolo could have my spare key."}
    - {user: wen, time: 2026-06-10T09:00:00Z, text: "The receipt shows that the laptop warranty lasts 36 months."}
    - {user: wen, time: 2026-06-11T09:00:00Z, text: "I still need to verify whether the laptop warranty lasts 12 months."}
    - {user: wen, time: 2026-06-11T11:00:00Z, text: "I guess the allotment fee is 80 euros."}
    - {user: wen, time: 2026-06-11T17:00:00Z, text: "The allotment fee is 65 euros."}
    - {user: wen, time: 2026-06-12T09:00:00Z, text: "Perhaps the allotment fee could be 70 euros."}
  questions:
    - ask: What is the rent?
      category: quality_filter
      difficulty: easy
      filter: {verified: true}
      right: [940]
      wrong: [990]
    - ask: Who is my bicycle insured with?
      category: quality_filter
      difficulty: easy
      filter: {high_quality: true}
      right: [Harbour Mutual]
      wrong: [Northgate]
    - ask: What is my blood type?
      category: quality_filter
      difficulty: medium
      filter: {verified: true}
      right: [AB negative]
      wrong: [O positive]
    - ask: Where is the reunion?
      category: quality_filter
      difficulty: easy
      filter: {high_quality: true}
      right: [Alder Hall]
      wrong: [Corn Exchange]
    - ask: Which pier does the ferry leave from?
      category: quality_filter
      difficulty: hard
      filter: {verified: true}
      right: [Pier 6]
      wrong: [Pier 2]
    - ask: Who has my spare key?
      category: quality_filter
      difficulty: medium
      filter: {high_quality: true}
      right: [Greta]
      wrong: [Paolo]
    - ask: How long does the laptop warranty last?
      category: quality_filter
      difficulty: hard
      filter: {verified: true}
      right: [36]
      wrong: [12]
    - ask: What is the allotment fee?
      category: quality_filter
      difficulty: medium
      filter: {high_quality: true}
      right: [65]
      wrong: [70, 80]

- user: farid
  asked_at: 2026-07-10T18:00:00Z
  messages:
    - {user: farid, time: 2026-07-01T10:00:00Z, text: "I am learning Rust for the new backend service."}
    - {user: farid, time: 2026-07-01T20:00:00Z, text: "I am learning Portuguese for our holiday."}
    - {user: farid, time: 2026-07-02T08:00:00Z, text: "I fixed the leak under the bathroom sink."}
    - {user: farid, time: 2026-07-02T14:00:00Z, text: "I fixed the memory leak in the cache server."}
    - {user: farid, time: 2026-07-03T11:00:00Z, text: "I am planning the migration of the database to Postgres."}
    - {user: farid, time: 2026-07-03T21:00:00Z, text: "I am planning a birthday picnic for my daughter."}
    - {user: farid, time: 2026-07-06T07:30:00Z, text: "I bought a Japanese maple for the garden."}
    - {user: farid, time: 2026-07-06T13:00:00Z, text: "I bought a second GPU for the build server."}
    - {user: farid, time: 2026-07-07T15:00:00Z, text: "I met Ingrid to review the API design."}
    - {user: farid, time: 2026-07-07T19:30:00Z, text: "I met Callum for dinner."}
    - {user: farid, time: 2026-07-08T09:00:00Z, text: "I am worried about my father's knee."}
    - {user: farid, time: 2026-07-08T16:00:00Z, text: "I am worried about the checkout page timing out under load."}
  questions:
    - ask: What am I learning?
      category: persona
      difficulty: easy
      filter: {persona: technical}
      right: [Rust]
      wrong: [Portuguese]
    - ask: What am I learning?
      category: persona
      difficulty: easy
      filter: {persona: personal}
      right: [Portuguese]
      wrong: [Rust]
    - ask: Which leak did I fix?
      category: persona
      difficulty: medium
      filter: {persona: personal}
      right: [sink]
      wrong: [cache]
    - ask: Which leak did I fix?
      category: persona
      difficulty: medium
      filter: {persona: technical}
      right: [cache]
      wrong: [sink]
    - ask: What am I planning?
      category: persona
      difficulty: easy
      filter: {persona: technical}
      right: [migration]
      wrong: [picnic]
    - ask: What did I buy?
      category: persona
      difficulty: medium
      filter: {persona: personal}
      right: [maple]
      wrong: [GPU]
    - ask: Who did I meet?
      category: persona
      difficulty: medium
      filter: {persona: technical}
      right: [Ingrid]
      wrong: [Callum]
    - ask: What am I worried about?
      category: persona
      difficulty: hard
      filter: {persona: technical}
      right: [checkout]
      wrong: [knee]

- user: maeve
  asked_at: 2026-08-21T18:00:00Z
  messages:
    - {user: maeve, time: 2026-08-03T09:00:00Z, text: "I saw an advert for a pottery course."}
    - {user: maeve, time: 2026-08-04T12:00:00Z, text: "I visited a flat in Ashby."}
    - {user: maeve, time: 2026-08-05T18:00:00Z, text: "I live in Corrow."}
    - {user: maeve, time: 2026-08-06T09:00:00Z, text: "I asked Dmitri about mortgages."}
    - {user: maeve, time: 2026-08-07T12:00:00Z, text: "I visited a flat in Kelso."}
    - {user: maeve, time: 2026-08-10T09:00:00Z, text: "I enrolled in the pottery course."}
    - {user: maeve, time: 2026-08-11T09:00:00Z, text: "I asked Yuki about mortgages too."}
    - {user: maeve, time: 2026-08-12T12:00:00Z, text: "I visited a flat in Penrith."}
    - {user: maeve, time: 2026-08-13T20:00:00Z, text: "I want to cycle to work, so I am looking at folding bikes."}
    - {user: maeve, time: 2026-08-14T10:00:00Z, text: "I ordered a cot."}
    - {user: maeve, time: 2026-08-15T10:00:00Z, text: "I painted the spare room yellow and bought tiny socks."}
    - {user: maeve, time: 2026-08-17T10:00:00Z, text: "I have moved to Kelso."}
    - {user: maeve, time: 2026-08-18T10:00:00Z, text: "I plan to run the Lakeside race."}
    - {user: maeve, time: 2026-08-20T10:00:00Z, text: "I plan to run the Summit race instead."}
  questions:
    - ask: When did I first mention the pottery course?
      category: reasoning
      difficulty: easy
      right: [2026-08-03]
      wrong: [2026-08-10]
    - ask: Where was the first flat that I visited?
      category: reasoning
      difficulty: medium
      right: [Ashby]
      wrong: [Kelso, Penrith]
    - ask: Where was the last flat that I visited?
      category: reasoning
      difficulty: easy
      right: [Penrith]
      wrong: [Ashby, Kelso]
    - ask: Who did I first ask about mortgages?
      category: reasoning
      difficulty: medium
      right: [Dmitri]
      wrong: [Yuki]
    - ask: Why am I looking at folding bikes?
      category: reasoning
      difficulty: medium
      right: [cycle to work|commute]
      wrong: [race, flat]
    - ask: Which race do I plan to run?
      category: reasoning
      difficulty: medium
      right: [Summit]
      wrong: [Lakeside]
    - ask: Where do I live?
      category: reasoning
      difficulty: hard
      right: [Kelso]
      wrong: [Corrow, Penrith]
    - ask: What am I getting the spare room ready for?
      category: reasoning
      difficulty: hard
      right: [baby|child|nursery]
      wrong: [pottery, lodger]
